"""What the clients of one run have been through. Times are those of time.monotonic."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Failure:
    at: float
    client: str
    reason: str
    cut_by: str | None = None
    """The replica whose answer broke off, if that is what happened."""


@dataclass(frozen=True)
class Listing:
    began: float
    ended: float
    client: str
    pages: int


@dataclass(frozen=True)
class Reconnect:
    """An informer's first request after a watch."""

    at: float
    replica: str | None
    watch_ended: float
    was_cut: bool


@dataclass
class Journal:
    informer_lists: list[Listing] = field(default_factory=list)
    lister_lists: list[Listing] = field(default_factory=list)
    failed_lists: list[Failure] = field(default_factory=list)
    failed_watches: list[Failure] = field(default_factory=list)
    retries: list[Failure] = field(default_factory=list)
    reconnects: list[Reconnect] = field(default_factory=list)
    events: Counter[str] = field(default_factory=Counter)
    longest_stall: float = 0
    """All clients share one thread. While it stalls, what they would have done bunches up."""
