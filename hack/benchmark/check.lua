-- wrk script: checks the status and size of every answer, and prints totals as JSON.
-- Arguments: STATUS BYTES TOLERANCE. In the URL, TEAM, NAMESPACE and SERIAL differ from request to request.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  status, bytes, tolerance = tonumber(args[1]), tonumber(args[2]), tonumber(args[3])
  wrong = 0
  if wrk.path:find("SERIAL") then
    local run, serial = os.time(), 0
    request = function()
      serial = serial + 1
      local path = wrk.path:gsub("SERIAL", run .. "-" .. serial):gsub("TEAM", ("%04d"):format(serial % 100))
      path = path:gsub("NAMESPACE", ("%03d"):format(serial % 100))
      return wrk.format(nil, path)
    end
  end
end

function response(answered, _, body)
  if answered ~= status or math.abs(#(body or "") - bytes) > tolerance then
    wrong = wrong + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print(('{"requests":%d,"micros":%d,"p99":%d,"wrong":%d}'):format(
    summary.requests, summary.duration, latency:percentile(99), failed))
end
