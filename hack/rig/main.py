"""Run a fleet of the packaged kube-skim through rollouts and faults, and the same clients directly on the apiserver.

It needs Linux, nginx and the result of `mvn package`, and takes 25 to 50 minutes. The report and the logs are left in
target/fleet. The exit status is 1 if a check fails, and 3 if the checks pass but a bar is missed.
"""

import argparse
import gc
import shutil
import sys

import runs
import servers
import verdicts
from bounds import bounded
from cluster import cluster
from plan import Plan, parse
from summary import summary

OUTPUT = servers.ROOT / "target" / "fleet"


def measure(plan: Plan) -> int:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir()
    servers.allow_many_files()
    gc.set_threshold(100_000, 50, 1000)  # A full collection would stall every client at once.
    servers.run(*servers.LAUNCHER, "warm-up")
    report = OUTPUT / "report.md"
    with cluster(plan) as main:
        machine = servers.machine(main.folder)
        fleet, baseline = runs.through_fleet(main, plan, OUTPUT)
        report.write_text(summary(machine, plan, fleet, None, baseline))  # In case the direct run does not finish.
        direct = runs.directly(main, plan, fleet.run) if plan.direct else None
    report.write_text(summary(machine, plan, fleet, direct, baseline))
    print(f"\n{report.read_text()}", end="")
    if not all(check.holds for check in verdicts.checks(plan, fleet)):
        return 1
    return 3 if any(bar.holds is False for bar in verdicts.bars(plan, fleet, direct, baseline)) else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="hack/fleet", description=__doc__)
    plan = parse(parser)
    for program in ("nginx", servers.LAUNCHER[0]):
        if not shutil.which(program):
            parser.error(f"{program} is missing; see --help")
    print(f"The run is stopped if it takes over {plan.limit_seconds // 60 + 1} minutes.", flush=True)
    return bounded(lambda: measure(plan), plan.limit_seconds)


if __name__ == "__main__":
    sys.exit(main())
