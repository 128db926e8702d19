"""Times backup, restore and thinning on made-up runs: upkeep_speed.py [RUNS]"""

import random
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.daemon import Daemon, gpumem, wait_for
from support.documents import make_run


def timed(label, work):
    start = time.monotonic()
    work()
    print(f"{label}: {time.monotonic() - start:.2f} s")


def sampled_run(number):
    figures = [
        {"series": f"made.up{n}", "value": 55.0, "unit": "GB/s"}
        | {"samples": [round(random.gauss(55, 1), 3) for _ in range(20)]}
        for n in range(60)
    ]
    return make_run(f"lab-{number % 100}", measurements=figures)


def print_size(daemon):
    with closing(sqlite3.connect(daemon.data / "gpumem.db")) as db:
        pages, free, size = (
            db.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
    print(f"database: {pages * size / 1e6:.1f} MB, of which {free * size / 1e6:.1f} MB are free")


def measure(daemon, count):
    for first in range(0, count, 100):
        batch = [sampled_run(first + n) for n in range(100)]
        daemon.post("/v1/runs", batch)
    print_size(daemon)
    copy = daemon.folder / "copy.db"
    timed("backup", lambda: gpumem("backup", "--data", daemon.data, copy))
    timed("restore", lambda: gpumem("restore", "--data", daemon.folder / "restored", copy))
    daemon.flags += ["--keep-samples", "1s"]
    daemon.restart()
    last = f"/v1/runs/{batch[-1]['id']}"
    timed("thinning", lambda: wait_for(lambda: "samples" not in daemon.get(last)["measurements"][0], 3600))
    print_size(daemon)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        hub = Daemon(Path(folder) / "hub", "hub").start()
        try:
            measure(hub, int(sys.argv[1]) if sys.argv[1:] else 5000)
        finally:
            hub.stop()
