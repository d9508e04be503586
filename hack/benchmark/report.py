"""The benchmark's results, as the tables and the chart of docs/performance.md."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from reads import Cost

PEER_TARGET = 3


@dataclass(frozen=True)
class Read:
    case: str
    ours: Cost
    apiserver: Cost
    nginx: Cost
    target: int

    @property
    def ratio(self) -> float:
        return self.apiserver.cpu_micros / self.ours.cpu_micros


@dataclass(frozen=True)
class NewRead:
    """One that is never repeated. The peer has only a slim cache."""

    case: str
    ours: Cost
    apiserver: Cost
    peer: Cost | None
    target: int | None

    @property
    def ratio(self) -> float:
        return self.apiserver.cpu_micros / self.ours.cpu_micros


def figures(cost: Cost) -> str:
    return f"{cost.cpu_micros:,.0f} µs, {cost.per_second:,.0f}/s, {cost.p99_millis:,.1f} ms"


def verdict(target: str, met: bool) -> str:
    return target if met else f"{target}: **missed**"


@dataclass
class Report:
    machine: str
    reads: list[NewRead] = field(default_factory=list)
    new_rows: list[str] = field(default_factory=list)
    read_rows: list[str] = field(default_factory=list)
    other_rows: list[str] = field(default_factory=list)

    def new_read(self, read: NewRead) -> None:
        cells = [read.case, figures(read.ours), figures(read.apiserver), f"{read.ratio:,.0f}x"]
        cells += ["" if read.target is None else verdict(f"{read.target}x", read.ratio >= read.target)]
        if read.peer is None:
            self._add(self.new_rows, *cells, "", "", "")
            return
        self.reads.append(read)
        times = read.peer.cpu_micros / read.ours.cpu_micros
        cells += [figures(read.peer), f"{times:.1f}x", verdict(f"{PEER_TARGET}x", times >= PEER_TARGET)]
        self._add(self.new_rows, *cells)

    def read(self, read: Read) -> None:
        cells = [read.case, figures(read.ours), figures(read.apiserver), figures(read.nginx), f"{read.ratio:,.0f}x"]
        cells += [verdict(f"{read.target}x", read.ratio >= read.target)]
        self._add(self.read_rows, *cells, f"{read.ours.cpu_micros / read.nginx.cpu_micros:.1f}x")

    def other(self, case: str, measured: str, target: str = "", met: bool = True) -> None:
        self._add(self.other_rows, case, measured, verdict(target, met))

    @staticmethod
    def _add(rows: list[str], *cells: str) -> None:
        rows.append(f"| {' | '.join(cells)} |")
        print(rows[-1], flush=True)

    def write(self, docs: Path) -> None:
        tables = [
            self.machine,
            "",
            "A server's cell is its CPU a request, its requests a second, and the 99th percentile of latency.",
            "",
            "| read, never repeated | kube-skim | kube-apiserver | cheaper | target | the peer | cheaper | target |",
            "|---|---|---|---|---|---|---|---|",
            *self.new_rows,
            "",
            "| read, repeated | kube-skim | kube-apiserver | nginx | cheaper than the apiserver | target | dearer than nginx |",
            "|---|---|---|---|---|---|---|",
            *self.read_rows,
            "",
            "| case | measured | target |",
            "|---|---|---|",
            *self.other_rows,
        ]
        page = docs / "performance.md"
        between_marks = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end -->)", re.DOTALL)
        page.write_text(between_marks.sub(lambda _: "\n".join(tables) + "\n", page.read_text()))
        (docs / "performance.svg").write_text(self._chart())

    def _chart(self) -> str:
        """A dot for each server and slim read that is never repeated, on a logarithmic axis of CPU a request."""
        series = (
            ("ours", "kube-skim", "#2563eb"),
            ("peer", "the peer", "#6b7280"),
            ("apiserver", "kube-apiserver", "#c2410c"),
        )
        bottom = 60 + 28 * len(self.reads)

        def x(micros: float) -> int:
            return round(320 + 125 * (math.log10(micros) - 1))

        parts = ['<rect width="100%" height="100%" fill="white"/>']
        parts.append('<text x="12" y="24" font-weight="bold">Server CPU for a read that is not repeated</text>')
        for micros, label in ((10, "10 µs"), (100, "100 µs"), (1e3, "1 ms"), (1e4, "10 ms"), (1e5, "100 ms")):
            parts.append(f'<path d="M{x(micros)} 42V{bottom}" stroke="#d9dde3"/>')
            parts.append(f'<text x="{x(micros)}" y="{bottom + 18}" text-anchor="middle">{label}</text>')
        for index, (key, label, colour) in enumerate(series):
            parts.append(f'<text x="{320 + 120 * index}" y="24" fill="{colour}">● {label}</text>')
            for row, read in enumerate(self.reads):
                at = x(getattr(read, key).cpu_micros)
                parts.append(f'<circle cx="{at}" cy="{62 + 28 * row}" r="6" fill="{colour}"/>')
        for row, read in enumerate(self.reads):
            parts.append(f'<text x="12" y="{66 + 28 * row}">{read.case.replace("`", "")}</text>')
            parts.append(f'<text x="900" y="{66 + 28 * row}" text-anchor="end">{read.ratio:,.0f}x</text>')
        size = f'viewBox="0 0 912 {bottom + 30}" font-family="sans-serif" font-size="13"'
        return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n' + "\n".join(parts) + "\n</svg>\n"
