"""nginx in front of the replicas. It sends each request to the next replica that is ready."""

import json
import os
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs

import servers
from rest import KEY_EXCHANGE, USER_AGENT
from servers import Server

# max_fails=0 leaves it to readiness alone who is in the balance. Without session reuse, a replica pays for each
# handshake in full, as it would with clients of its own.
# No HTTP/2: after a reload, the old worker would go on taking such a connection's requests for the old replicas.
CONFIGURATION = """
daemon off; pid pid; error_log stderr; worker_processes 1;
events {{ worker_connections 16384; multi_accept on; }}
http {{
  {scratch}
  log_format requests escape=json
    '{{"ended":$msec,"agent":"$http_user_agent","query":"$args","status":$status,'
    '"replicas":"$upstream_addr","answers":"$upstream_status"}}';
  access_log "{log}" requests;
  upstream replicas {{ {replicas} keepalive 32; }}
  server {{
    listen 127.0.0.1:{port} ssl backlog=4096;
    ssl_certificate "{certs}/apiserver.crt"; ssl_certificate_key "{certs}/apiserver.key"; ssl_protocols TLSv1.3;
    ssl_ecdh_curve {key_exchange};
    location = /up {{ access_log off; return 200; }}
    location / {{
      proxy_pass https://replicas;
      proxy_ssl_protocols TLSv1.3; proxy_ssl_conf_command Groups {key_exchange}; proxy_ssl_session_reuse off;
      proxy_http_version 1.1; proxy_set_header Connection ""; proxy_set_header Host $host;
      proxy_buffering off; proxy_read_timeout 1h;
      add_header Upstream $upstream_addr always;
    }}
  }}
}}
"""


@dataclass(frozen=True)
class Passed:
    """A request that nginx has finished with."""

    ended: float
    from_sidecar: bool
    is_watch: bool
    is_page: bool
    """Whether it asks for a page of a list. A probe, which asks for one object, does not count."""
    status: int
    was_retried: bool


class Balancer:
    def __init__(self, cluster: Path, folder: Path, log: Path) -> None:
        (self.port,) = servers.free_ports(1)
        self.pid = 0
        self._cluster, self._folder, self._log = cluster, folder, log
        self._ports: list[int] | None = None

    def balance(self, ports: list[int]) -> None:
        """A reload leaves the open watches with the old worker, which goes on until the last of them ends."""
        if ports == self._ports:
            return
        self._ports = ports
        replicas = "".join(f"server 127.0.0.1:{port} max_fails=0;" for port in ports)
        draft = self._folder / "draft"
        draft.write_text(
            CONFIGURATION.format(
                scratch=servers.nginx_scratch(self._folder / "scratch"),
                log=self._log,
                replicas=replicas or f"server 127.0.0.1:{self.port} down;",
                port=self.port,
                key_exchange=KEY_EXCHANGE,
                certs=self._cluster / "certs",
            )
        )
        draft.replace(self._folder / "nginx.conf")
        if self.pid:
            os.kill(self.pid, signal.SIGHUP)

    def passed(self) -> list[Passed]:
        to_monotonic = time.monotonic() - time.time()
        return [
            Passed(
                entry["ended"] + to_monotonic,
                entry["agent"] != USER_AGENT,
                "watch=" in entry["query"],
                int(parse_qs(entry["query"]).get("limit", ["0"])[0]) > 1,
                entry["status"],
                "," in entry["replicas"],
            )
            for entry in map(json.loads, self._log.read_text().split("\n")[:-1])
        ]


@contextmanager
def balancer(cluster: Path, logs: Path) -> Iterator[Balancer]:
    with tempfile.TemporaryDirectory() as folder:
        nginx = Balancer(cluster, Path(folder), logs / "nginx-requests.log")
        nginx.balance([])
        command = ["nginx", "-p", folder, "-c", "nginx.conf"]
        with servers.process(command, Path(folder), dict(os.environ), logs / "nginx.log") as pid:
            server = Server(pid, nginx.port, servers.apiserver(cluster).trust)
            server.wait_for("/up")
            nginx.pid = pid
            try:
                yield nginx
            finally:
                os.kill(pid, signal.SIGTERM)  # SIGKILL would leave its workers running.
                servers.wait_until(server.has_exited, "nginx to stop")
