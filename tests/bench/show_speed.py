"""Times the dashboard, a scrape, imports and the commands on a seeded fleet.

usage: ./dev exec python tests/bench/show_speed.py GPUS NIGHTS
"""

import statistics
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.browser import drive
from support.daemon import ROOT, Daemon
from support.made_up_fleet import seed


def report(name, work, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    print(f"{name}: median {statistics.median(times):.0f} ms of {repeats}", flush=True)


def measure(daemon, gpus, nights):
    seed(daemon, [f"node-{host:03}" for host in range(gpus // 8)], 8, nights)
    daemon.get("/v1/check")
    print(drive("speed.ts", url=daemon.url), end="")
    report("GET /metrics", lambda: urllib.request.urlopen(daemon.url + "/metrics").read())
    for command in ("hosts", "gpus", "runs", "report --host node-003 --format html"):
        report(f"gpumem {command}", lambda command=command: daemon.cli(*command.split()))
    export = daemon.folder / "export.json"
    report(f"gpumem export, {gpus * nights} runs", lambda: export.write_text(daemon.cli("export").stdout), 1)
    report("gpumem report on that export", lambda: daemon.cli("report", export), 1)
    log = (ROOT / "tests/fixtures/logs/nvbandwidth.txt").read_text()
    report("gpumem import, one log", lambda: daemon.cli("import", "--host", "one", "-", stdin=log))
    report("gpumem import, 1000 logs in one file", lambda: daemon.cli("import", "-", stdin=log * 1000), 1)


with tempfile.TemporaryDirectory() as folder:
    hub = Daemon(Path(folder) / "hub", "hub").start()
    try:
        measure(hub, int(sys.argv[1]), int(sys.argv[2]))
    finally:
        hub.stop()
