"""The servers under measurement, each on loopback, and what /proc says about them."""

import gzip
import http.client
import json
import os
import re
import resource
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "target" / "kube-skim"
LAUNCHER = [str(PACKAGE / "bin" / "kube-skim")]
JAVA_BIN = Path(os.environ.get("JAVA_HOME", "/usr")) / "bin"
PLAIN_JAVA = [str(JAVA_BIN / "java"), "-jar", str(PACKAGE / "lib" / "quarkus-run.jar")]

WHOLE = {"SKIM_RESOURCES_RELEASES_STRIP_BOOKKEEPING": "false"}
SLIM_FIELDS = ["spec.version", "spec.replicas", "spec.endpoint", "status.phase"]
SLIM = {"SKIM_RESOURCES_RELEASES_KEEP": ",".join(SLIM_FIELDS)}
# The heap that the manifests' limit gives, and fields that fill about three quarters of its pool.
NEARLY_FULL = {
    "JAVA_OPTS": "-Xmx64m",
    "SKIM_RESOURCES_RELEASES_KEEP": "spec.version,spec.replicas,spec.endpoint,spec.source,status.phase,status.history",
}


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=300).stdout.strip()


def cpu_seconds(stat: str) -> float:
    fields = stat.rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def total(metrics: str, name: str, counts: Callable[[str], bool] = lambda _: True) -> float:
    """The sum of a Prometheus metric's series, of those whose labels count."""
    series = re.findall(rf"^{name}(\{{.*\}}|) (\S+)$", metrics, re.MULTILINE)
    return sum(float(value) for labels, value in series if counts(labels))


@dataclass
class Server:
    pid: int
    port: int
    trust: ssl.SSLContext | None = None
    headers: dict[str, str] = field(default_factory=dict)
    host: str = "127.0.0.1"

    @property
    def url(self) -> str:
        return f"{'https' if self.trust else 'http'}://{self.host}:{self.port}"

    def connect(self) -> socket.socket:
        plain = socket.create_connection((self.host, self.port), timeout=60)
        return self.trust.wrap_socket(plain, server_hostname="127.0.0.1") if self.trust else plain

    def send(self, path: str) -> socket.socket:
        """Make a request, and leave the reply to the caller."""
        connection = self.connect()
        headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}\r\n".encode())
        return connection

    def get(self, path: str) -> tuple[bytes, http.client.HTTPResponse]:
        with closing(self.send(path)) as connection:
            response = http.client.HTTPResponse(connection)
            response.begin()
            body = response.read()
        if response.status != http.HTTPStatus.OK:
            raise ConnectionError(f"{self.url}{path}: {response.status} {body[:300]!r}")
        return body, response

    def json(self, path: str) -> Any:
        body, response = self.get(path)
        return json.loads(gzip.decompress(body) if response.headers["Content-Encoding"] == "gzip" else body)

    def cpu_seconds(self) -> float:
        return cpu_seconds(Path(f"/proc/{self.pid}/stat").read_text())

    def compiler_seconds(self) -> float:
        """The part of a JVM's CPU that its JIT compiler has taken."""
        stats = []
        for path in Path(f"/proc/{self.pid}/task").glob("*/stat"):
            with suppress(OSError):  # The thread has ended.
                stats.append(path.read_text())
        return sum(cpu_seconds(stat) for stat in stats if "CompilerThre" in stat)

    def warm_up(self, load: Callable[[], object]) -> None:
        """Repeat the load until a JVM's compiler takes under a twentieth of the CPU, or for a minute."""
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            compiler, total = self.compiler_seconds(), self.cpu_seconds()
            load()
            if self.compiler_seconds() - compiler <= (self.cpu_seconds() - total) / 20:
                return

    def resident_mib(self, kind: str = "VmRSS") -> float:
        return int(re.findall(rf"{kind}:\s*(\d+) kB", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1024

    def wait_for(self, path: str, pause: float = 0.02) -> None:
        deadline = time.monotonic() + 300
        while True:
            try:
                self.get(path)
                return
            except OSError:
                if time.monotonic() > deadline or self.has_exited():
                    raise
                time.sleep(pause)

    def has_exited(self) -> bool:
        return ") Z " in Path(f"/proc/{self.pid}/stat").read_text()


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.1)


@dataclass
class Skim:
    api: Server
    management: Server
    seconds_to_ready: float

    def metric(self, name: str) -> float:
        return float(
            re.findall(rf"^{name}\b\S* (\S+)$", self.management.get("/q/metrics")[0].decode(), re.MULTILINE)[0]
        )

    def events(self) -> float:
        return self.metric("skim_resource_events_total")

    def live_heap_bytes(self) -> int:
        return int(run(JAVA_BIN / "jcmd", str(self.api.pid), "GC.class_histogram").split()[-1])

    def stop(self) -> None:
        """Stop it in good order, so that it writes its snapshots."""
        os.kill(self.api.pid, signal.SIGTERM)
        wait_until(self.api.has_exited, "kube-skim to stop")


@contextmanager
def process(command: list[str], folder: Path, environment: dict[str, str], log: Path | None = None) -> Iterator[int]:
    log = log or folder / "log"
    with log.open("w") as output:
        started = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        yield started.pid
    except Exception:
        print(log.read_text()[-4000:])
        raise
    finally:
        started.kill()
        started.wait()


def free_ports(count: int) -> list[int]:
    return [int(port) for port in run(ROOT / "hack" / "free-ports", *["0"] * count).split()]


@contextmanager
def control_plane() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            run(ROOT / "hack" / "control-plane", "start", folder)
            yield Path(folder)
        finally:
            run(ROOT / "hack" / "control-plane", "stop", folder)


def apiserver(cluster: Path) -> Server:
    return Server(
        int(run(ROOT / "hack" / "control-plane", "pid", cluster, "apiserver")),
        int((cluster / "url").read_text().rpartition(":")[2]),
        ssl.create_default_context(cafile=cluster / "certs" / "apiserver.crt"),
        {"Authorization": f"Bearer {(cluster / 'token').read_text().strip()}"},
    )


def skim_environment(cluster: Path) -> dict[str, str]:
    """Has kube-skim cache the releases, as the administrator."""
    return {name: os.environ[name] for name in ("PATH", "JAVA_HOME", "JAVA_OPTS") if name in os.environ} | {
        "KUBECONFIG": str(cluster / "kubeconfig"),
        "SKIM_RESOURCES_RELEASES_RESOURCE": "releases.fleet.example.com",
    }


@contextmanager
def skim(
    cluster: Path,
    cache: dict[str, str],
    secure: bool = False,
    command: list[str] = LAUNCHER,
    log: Path | None = None,
    pause: float = 0.02,
) -> Iterator[Skim]:
    """Start kube-skim and wait until it is ready. A secure one takes the apiserver's certificate and token."""
    port, management_port = free_ports(2)
    environment = (
        skim_environment(cluster)
        | cache
        | {
            "QUARKUS_HTTP_SSL_PORT" if secure else "QUARKUS_HTTP_PORT": str(port),
            "QUARKUS_MANAGEMENT_PORT": str(management_port),
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        if secure:
            Path(folder, "application.properties").write_text(
                "skim.auth.mode=kubernetes\n"
                "quarkus.http.insecure-requests=disabled\n"
                "quarkus.http.tls-configuration-name=api\n"
                f"quarkus.tls.api.key-store.pem.0.cert={cluster}/certs/apiserver.crt\n"
                f"quarkus.tls.api.key-store.pem.0.key={cluster}/certs/apiserver.key\n"
            )
        like = apiserver(cluster) if secure else Server(0, 0)
        began = time.monotonic()
        with process(command, Path(folder), environment, log) as pid:
            management = Server(pid, management_port)
            management.wait_for("/q/health/ready", pause)
            yield Skim(Server(pid, port, like.trust, like.headers), management, time.monotonic() - began)


def program(name: str) -> Path:
    """One of the control plane's, such as kubectl."""
    return Path(run(ROOT / "hack" / "control-plane", "bin")) / name


@contextmanager
def kubectl_proxy(cluster: Path) -> Iterator[Server]:
    (port,) = free_ports(1)
    command = [str(program("kubectl")), "proxy", f"--kubeconfig={cluster}/kubeconfig", f"--port={port}"]
    with tempfile.TemporaryDirectory() as folder, process(command, Path(folder), {"HOME": folder}) as pid:
        server = Server(pid, port)
        server.wait_for("/version")
        yield server


def nginx_scratch(folder: Path) -> str:
    """The directives that keep nginx out of the machine's own folders."""
    return "".join(f"{kind}_temp_path {folder};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])


@contextmanager
def nginx(answer: bytes) -> Iterator[Server]:
    """Serve one finished answer as the file /answer."""
    (port,) = free_ports(1)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "answer").write_bytes(answer)
        Path(folder, "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; error_log stderr; events {}"
            f"http {{ {nginx_scratch(Path(folder))} access_log off; sendfile on; tcp_nopush on; keepalive_requests 100000000;"
            f" server {{ listen 127.0.0.1:{port}; root {folder}; }} }}"
        )
        with process(["nginx", "-p", folder, "-c", "nginx.conf"], Path(folder), dict(os.environ)) as pid:
            server = Server(pid, port)
            server.wait_for("/answer")
            yield server


def java() -> str:
    return run(JAVA_BIN / "java", "--version").splitlines()[0].split()[1]


def machine(cluster: Path) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    version = apiserver(cluster).json("/version")["gitVersion"]
    return f"Measured on {os.cpu_count()} cores ({processor[0]}), with Java {java()} and kube-apiserver {version}."


def allow_many_files() -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
