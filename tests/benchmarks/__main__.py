"""This project beside Pgx with mctx: `python -m tests.benchmarks [CASE...] [--cores N]`.

Each side of each case runs alone, in a new process that is pinned to the same cores.
"""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

from tests.benchmarks.cases import CASES, measure


def measure_apart(side, case):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, side, case).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES)[:4], help=", ".join(CASES))
    parser.add_argument("--cores", type=int, default=1)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    for case in options.cases:
        ours, peer = (measure_apart(side, case) for side in ("ours", "peer"))
        ratio = ours["evaluations"] / peer["evaluations"]
        ours["cached or proven"] = f"{1 - ours['evaluations'] / ours['simulations']:.0%}"
        print(f"{case}: {ratio:.2f}× the peer's evaluations")
        for name, side in (("ours", ours), ("peer", peer)):
            figures = (
                f"{k} {v:,.0f}" if isinstance(v, float) else f"{k} {v}" for k, v in side.items()
            )
            print(f"  {name}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
