openapi: 3.0.3
info:
  title: kube-skim
  version: "1"
  description: Kubernetes reads of the cached resources. Every path takes HEAD too. /api, /apis and /version are the apiserver's discovery documents. With skim.forward, the apiserver answers what no cache can, and /openapi/v3 describes that.
  license: {name: Apache-2.0}
security: [{}, {bearer: []}]
paths:
  /apis/{group}/{version}/{plural}:
    parameters:
      - $ref: "#/components/parameters/group"
      - $ref: "#/components/parameters/version"
      - $ref: "#/components/parameters/plural"
    get:
      operationId: list
      summary: List or watch objects
      parameters: &list
        - $ref: "#/components/parameters/labelSelector"
        - $ref: "#/components/parameters/fieldSelector"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/sortBy"
        - $ref: "#/components/parameters/single"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/groupBy"
        - $ref: "#/components/parameters/metric"
        - $ref: "#/components/parameters/value"
        - $ref: "#/components/parameters/allowedOnly"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/continue"
        - $ref: "#/components/parameters/resourceVersion"
        - $ref: "#/components/parameters/resourceVersionMatch"
        - $ref: "#/components/parameters/maxStalenessSeconds"
        - $ref: "#/components/parameters/waitSeconds"
        - $ref: "#/components/parameters/watch"
        - $ref: "#/components/parameters/allowWatchBookmarks"
        - $ref: "#/components/parameters/sendInitialEvents"
        - $ref: "#/components/parameters/timeoutSeconds"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/includeObject"
        - $ref: "#/components/parameters/pretty"
        - $ref: "#/components/parameters/If-None-Match"
      responses: &responses
        "200": {$ref: "#/components/responses/Answer"}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Status"}
  /apis/{group}/{version}/{plural}/{name}:
    parameters:
      - $ref: "#/components/parameters/group"
      - $ref: "#/components/parameters/version"
      - $ref: "#/components/parameters/plural"
      - $ref: "#/components/parameters/name"
    get:
      operationId: get
      summary: Get one object
      parameters: &get
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/resourceVersion"
        - $ref: "#/components/parameters/maxStalenessSeconds"
        - $ref: "#/components/parameters/waitSeconds"
        - $ref: "#/components/parameters/includeObject"
        - $ref: "#/components/parameters/pretty"
        - $ref: "#/components/parameters/If-None-Match"
      responses: *responses
  /apis/{group}/{version}/namespaces/{namespace}/{plural}:
    parameters:
      - $ref: "#/components/parameters/group"
      - $ref: "#/components/parameters/version"
      - $ref: "#/components/parameters/namespace"
      - $ref: "#/components/parameters/plural"
    get:
      operationId: listNamespaced
      summary: List or watch objects
      parameters: *list
      responses: *responses
  /apis/{group}/{version}/namespaces/{namespace}/{plural}/{name}:
    parameters:
      - $ref: "#/components/parameters/group"
      - $ref: "#/components/parameters/version"
      - $ref: "#/components/parameters/namespace"
      - $ref: "#/components/parameters/plural"
      - $ref: "#/components/parameters/name"
    get:
      operationId: getNamespaced
      summary: Get one object
      parameters: *get
      responses: *responses
  /api/{version}/{plural}:
    parameters:
      - $ref: "#/components/parameters/version"
      - $ref: "#/components/parameters/plural"
    get:
      operationId: listCore
      summary: List or watch objects
      parameters: *list
      responses: *responses
  /api/{version}/{plural}/{name}:
    parameters:
      - $ref: "#/components/parameters/version"
      - $ref: "#/components/parameters/plural"
      - $ref: "#/components/parameters/name"
    get:
      operationId: getCore
      summary: Get one object
      parameters: *get
      responses: *responses
  /api/{version}/namespaces/{namespace}/{plural}:
    parameters:
      - $ref: "#/components/parameters/version"
      - $ref: "#/components/parameters/namespace"
      - $ref: "#/components/parameters/plural"
    get:
      operationId: listCoreNamespaced
      summary: List or watch objects
      parameters: *list
      responses: *responses
  /api/{version}/namespaces/{namespace}/{plural}/{name}:
    parameters:
      - $ref: "#/components/parameters/version"
      - $ref: "#/components/parameters/namespace"
      - $ref: "#/components/parameters/plural"
      - $ref: "#/components/parameters/name"
    get:
      operationId: getCoreNamespaced
      summary: Get one object
      parameters: *get
      responses: *responses
  /skim/v1/objects:
    get:
      operationId: listMany
      summary: List the objects of several resources
      parameters:
        - $ref: "#/components/parameters/resources"
        - $ref: "#/components/parameters/inNamespace"
        - $ref: "#/components/parameters/labelSelector"
        - $ref: "#/components/parameters/fieldSelector"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/sortBy"
        - $ref: "#/components/parameters/single"
        - $ref: "#/components/parameters/count"
        - $ref: "#/components/parameters/groupBy"
        - $ref: "#/components/parameters/metric"
        - $ref: "#/components/parameters/value"
        - $ref: "#/components/parameters/allowedOnly"
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/maxStalenessSeconds"
        - $ref: "#/components/parameters/waitSeconds"
        - $ref: "#/components/parameters/pretty"
        - $ref: "#/components/parameters/If-None-Match"
      responses: *responses
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: "Needed with skim.auth.mode=kubernetes."}
  parameters:
    group: {name: group, in: path, required: true, schema: {type: string}}
    version: {name: version, in: path, required: true, schema: {type: string}}
    namespace: {name: namespace, in: path, required: true, schema: {type: string}}
    plural: {name: plural, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    labelSelector:
      name: labelSelector
      in: query
      description: "The apiserver's label selector grammar, `<` and `>` included."
      schema: {type: string}
    fieldSelector:
      name: fieldSelector
      in: query
      description: "The apiserver's syntax on any kept field, with `in (a,b)`, `notin (a,b)`, `~` for contains, and `<`, `<=`, `>`, `>=` on numbers, quantities, RFC 3339 times and `now+14d`."
      schema: {type: string}
    fields:
      name: fields
      in: query
      description: "Comma-separated field paths to answer with. With `format`, an item may be `alias:path`."
      schema: {type: string}
    format:
      name: format
      in: query
      description: "Flat rows of `fields` or of groups: as a JSON array, as tab-separated lines, or as a Prometheus gauge."
      schema: {type: string, enum: [rows, tsv, prometheus]}
    sortBy:
      name: sortBy
      in: query
      description: "Comma-separated field paths, with `-` before one for descending order. With `groupBy`: its paths or aliases, or `count`."
      schema: {type: string}
    single:
      name: single
      in: query
      description: "Answer with the one matching object: 404 for none, 409 for several."
      schema: {type: boolean}
    count:
      name: count
      in: query
      description: "Answer with one row, whose `count` is the number of matching objects."
      schema: {type: boolean}
    groupBy:
      name: groupBy
      in: query
      description: "Comma-separated field paths, each perhaps `alias:path`. One row for each combination of values, with its `count`; at most 10,000."
      schema: {type: string}
    metric:
      name: metric
      in: query
      description: "With `format=prometheus`: the name of the gauge. It needs `count`, `groupBy` or `value`."
      schema: {type: string}
    value:
      name: value
      in: query
      description: "With `format=prometheus`: one series for each object that has this path, labelled by `namespace`, `name` and `fields`; at most 50,000."
      schema: {type: string}
    allowedOnly:
      name: allowedOnly
      in: query
      description: "List only the namespaces and resources that the caller may list."
      schema: {type: boolean}
    offset:
      name: offset
      in: query
      description: "With `sortBy`, `format`, `count`, `groupBy` or `resources`: skip this many rows."
      schema: {type: integer, minimum: 0}
    resources:
      name: resources
      in: query
      required: true
      description: "Comma-separated cached resources, as `PLURAL.GROUP`, `*.GROUP` or `*.*.DOMAIN`."
      schema: {type: string}
    inNamespace:
      name: namespace
      in: query
      description: "List this namespace alone."
      schema: {type: string}
    limit:
      name: limit
      in: query
      description: "The size of a page; with `sortBy`, `format`, `count`, `groupBy` or `resources`, the first N."
      schema: {type: integer, minimum: 0}
    continue:
      name: continue
      in: query
      description: "The token of the previous page."
      schema: {type: string}
    resourceVersion:
      name: resourceVersion
      in: query
      description: "Not older than this version; on a watch, the changes after it."
      schema: {type: string}
    resourceVersionMatch:
      name: resourceVersionMatch
      in: query
      description: "`Exact` is served for the current version alone."
      schema: {type: string, enum: [NotOlderThan, Exact]}
    maxStalenessSeconds:
      name: maxStalenessSeconds
      in: query
      description: "503 rather than a staler answer. At least `skim.heartbeat` plus 5 s."
      schema: {type: integer, minimum: 10}
    waitSeconds:
      name: waitSeconds
      in: query
      description: "With `If-None-Match`: hold the request until the answer would differ, then 304."
      schema: {type: integer, minimum: 0, maximum: 600}
    watch:
      name: watch
      in: query
      description: "Stream events as lines of JSON, or over a WebSocket."
      schema: {type: boolean}
    allowWatchBookmarks:
      name: allowWatchBookmarks
      in: query
      description: "Send `BOOKMARK` events on a watch."
      schema: {type: boolean}
    sendInitialEvents:
      name: sendInitialEvents
      in: query
      description: "Begin a watch with the objects and a bookmark. Needs `resourceVersionMatch=NotOlderThan`."
      schema: {type: boolean}
    timeoutSeconds:
      name: timeoutSeconds
      in: query
      description: "End a watch after this long, or after an hour."
      schema: {type: integer, minimum: 0}
    timeout:
      name: timeout
      in: query
      description: "Accepted, because client-go sends it, and ignored."
      schema: {type: string}
    includeObject:
      name: includeObject
      in: query
      description: "What the rows of a Table carry."
      schema: {type: string, enum: [None, Metadata, Object]}
    pretty:
      name: pretty
      in: query
      description: "Indent the JSON."
      schema: {type: boolean}
    If-None-Match:
      name: If-None-Match
      in: header
      description: "The ETag of an earlier answer."
      schema: {type: string}
  headers:
    ETag:
      description: "A weak hash of the answer apart from versions. Not on Tables or pages."
      schema: {type: string}
    Skim-Trimmed:
      description: "Whichever of bookkeeping, keep, drop and fields applied. Never write such an object back with PUT."
      schema: {type: string}
    Skim-Scope:
      description: "The cache's namespaces and upstream selectors, query-encoded."
      schema: {type: string}
    Skim-Staleness:
      description: "Seconds since the apiserver last confirmed the cache."
      schema: {type: integer}
    Skim-Total:
      description: "How many objects match, or with `groupBy` how many groups there are, before `offset` and `limit` apply. Only where `limit` means the first N."
      schema: {type: integer}
    Skim-Remaining:
      description: "How many objects or groups follow those of a first-N answer."
      schema: {type: integer}
    Warning:
      description: "The cache is stale, a parameter was not used, no object has a path, or a column is left out."
      schema: {type: string}
    Retry-After:
      description: "Present when trying again soon is likely to help."
      schema: {type: integer}
  responses:
    Answer:
      description: An object, a list, a Table, rows, a gauge, or a stream of watch events.
      headers: &headers
        ETag: {$ref: "#/components/headers/ETag"}
        Skim-Trimmed: {$ref: "#/components/headers/Skim-Trimmed"}
        Skim-Scope: {$ref: "#/components/headers/Skim-Scope"}
        Skim-Staleness: {$ref: "#/components/headers/Skim-Staleness"}
        Skim-Total: {$ref: "#/components/headers/Skim-Total"}
        Skim-Remaining: {$ref: "#/components/headers/Skim-Remaining"}
        Warning: {$ref: "#/components/headers/Warning"}
      content:
        application/json: {schema: {}}
        text/tab-separated-values: {schema: {type: string}}
        text/plain: {schema: {type: string}}
    NotModified:
      description: The answer is still the one that If-None-Match names.
      headers: *headers
    Status:
      description: >-
        A refusal. 400 names a bad parameter; 401 and 403 are about access, or 403 about something not cached; 404 means
        no such object or CRD; 406, no supported media type; 409, several matches for single; 410, an expired version or
        token; 422, contradictory version options; 413, 414, 429 and 431 name a limit; 503 means syncing, failed or too
        stale; 504, a version not reached.
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/json:
          schema:
            type: object
            properties:
              kind: {type: string, enum: [Status]}
              code: {type: integer}
              reason: {type: string}
              message: {type: string}
              details: {type: object}
