"""Times hubs that hold seeded fleets of every size asked for, taking them in turn. Run it on a quiet machine.

The exit status is 1 if a target is missed.
"""

import argparse
import contextlib
import itertools
import sys
import tempfile
from pathlib import Path
from statistics import median

from bench import agents, commands, endpoints, fleet, ingest, prometheus
from bench.hub import Hub
from bench.table import Table

# What to do, how often, and whether the targets for growth hold it.
PARTS = {
    "queries": [
        (endpoints.read, 31, True),
        (endpoints.read_with_dates, 3, False),
        (endpoints.write, 7, False),
    ],
    "commands": [(commands.read, 7, True), (commands.write, 5, False), (commands.whole_history, 1, False)],
    "start": [(commands.start, 15, True)],
    "views": [(commands.views, 1, True)],
}
OTHER_PARTS = ["prometheus", "ingest", "agents"]


def growth(hubs, name, grows, stays):
    """The most that the time rises from one size to the next."""
    pairs = itertools.pairwise(sorted(hubs, key=lambda hub: (stays(hub), grows(hub))))
    return max(
        (
            median(large.times[name]) / median(small.times[name])
            for small, large in pairs
            if stays(small) == stays(large)
        ),
        default=1,
    )


def time_in_turn(hubs, table, work, rounds, has_targets):
    known = set(hubs[0].times)
    for _, hub in itertools.product(range(rounds), hubs):
        hub.get("/v1/check")
        work(hub)
    for name in (name for name in hubs[0].times if name not in known):
        by_nights = growth(hubs, name, grows=lambda hub: hub.nights, stays=lambda hub: hub.gpus)
        by_gpus = growth(hubs, name, grows=lambda hub: hub.gpus, stays=lambda hub: hub.nights)
        ratios = (
            (table.at_most(1.5, by_nights), table.at_most(12, by_gpus))
            if has_targets
            else (by_nights, by_gpus)
        )
        table.row(f"`{name}`", *(1000 * median(hub.times[name]) for hub in hubs), *ratios)


def show_sizes(hubs, table):
    for hub in hubs:
        hub.restart()
        endpoints.read(hub)
    table.row("Memory after the default queries, MB", *(hub.megabytes() for hub in hubs), "", "")
    sizes = (
        (hub.data / "gpumem.db").stat().st_size / (hub.gpus * hub.nights * len(fleet.SERIES)) for hub in hubs
    )
    table.row("Bytes on disk for a measurement", *sizes, "", "")


def measure(hubs, parts, table):
    table.head(
        "Median ms, at GPUs x nights",
        *(f"{hub.gpus} x {hub.nights}" for hub in hubs),
        "More nights",
        "More GPUs",
    )
    for name in parts:
        for step in PARTS.get(name, []):
            time_in_turn(hubs, table, *step)
    show_sizes(hubs, table)
    if set(PARTS) <= set(parts):
        untimed = endpoints.untimed(hubs[0]) | commands.untimed(hubs[0])
        assert not untimed, f"nothing times {sorted(untimed)}"
    if "prometheus" in parts:
        prometheus.measure(max(hubs, key=lambda hub: (hub.gpus, -hub.nights)), table)
    if "ingest" in parts:
        ingest.measure(hubs[-1], table)


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--gpus", type=int, nargs="+", default=[10, 100, 1000], help="at least 10")
    parser.add_argument("--nights", type=int, nargs="+", default=[36, 365], help="at least 31")
    parser.add_argument("--only", nargs="+", choices=[*PARTS, *OTHER_PARTS], default=[*PARTS, *OTHER_PARTS])
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps the fleets, for other calls on the same day"
    )
    options = parser.parse_args()
    table = Table()
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        scratch = Path(name)
        if options.only != ["agents"]:
            sizes = itertools.product(sorted(options.gpus), sorted(options.nights))
            hubs = [stack.enter_context(Hub(*size, scratch, options.keep or scratch)) for size in sizes]
            for hub in hubs:
                print(f"Seeding {hub.gpus} GPUs over {hub.nights} nights", file=sys.stderr)
                hub.seed()
                hub.restart()
            measure(hubs, options.only, table)
            stack.close()
        if "agents" in options.only:
            agents.measure(max(options.gpus), scratch, table)
    print(f"\n{table.misses} targets missed")
    return 1 if table.misses else 0


if __name__ == "__main__":
    sys.exit(main())
