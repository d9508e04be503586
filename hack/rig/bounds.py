"""Runs a function under a time limit, and leaves none of its processes or temporary files behind.

The function runs in a process group of its own, which all that it starts inherits. A guard outside that group kills it
when the function ends, when the time is up, or when the first process goes, be it by SIGKILL.
"""

import os
import select
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress

STOPPED = 124


def fork(body: Callable[[], int]) -> int:
    """Run the body in a child, which exits with its result."""
    if child := os.fork():
        return child
    status = 1
    try:
        status = body()
    except BaseException:  # noqa: BLE001 - Nothing may return into the parent's code.
        traceback.print_exc()
    finally:
        os._exit(status)


def exit_status(child: int) -> int:
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return code if code >= 0 else 128 - code


def guard(work: Callable[[], int], seconds: float, lifeline: int) -> int:
    os.setpgid(0, 0)  # Out of reach of the terminal's signals, and of a kill of the caller's group.
    with tempfile.TemporaryDirectory(prefix="fleet-", ignore_cleanup_errors=True) as scratch:

        def in_own_group() -> int:
            os.setpgid(0, 0)
            tempfile.tempdir = scratch
            return work()

        worker = fork(in_own_group)
        os.setpgid(worker, worker)
        deadline, stopped = time.monotonic() + seconds, False
        # The worker is not reaped yet, so that its id cannot come to mean another group.
        while not stopped and not os.waitid(os.P_PID, worker, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            stopped = bool(select.select([lifeline], [], [], 0.2)[0]) or time.monotonic() > deadline
        with suppress(ProcessLookupError):
            os.killpg(worker, signal.SIGKILL)
        status = exit_status(worker)
    if stopped:
        print(f"fleet: stopped, or past the limit of {seconds:.0f} s", file=sys.stderr)
    return STOPPED if stopped else status


def bounded(work: Callable[[], int], seconds: float) -> int:
    """Return the exit status of the work."""
    sys.stdout.reconfigure(line_buffering=True)  # A forked child leaves without flushing.
    lifeline, held_end = os.pipe()

    def guarding() -> int:
        os.close(held_end)
        return guard(work, seconds, lifeline)

    child = fork(guarding)
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: os.write(held_end, b"."))
    return exit_status(child)
