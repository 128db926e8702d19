"""Times every analysis query over HTTP, on a seeded fleet with 100 series a run.

usage: ./dev exec python tests/bench/verdict_speed.py GPUS NIGHTS FOLDER

The folder keeps the runs, so that a second call, or one with more nights, posts only what is lacking.
"""

import http.client
import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.daemon import Daemon
from support.documents import ago
from support.nights import H2D, HEALTHY, link, nights

LEVELS = HEALTHY | {f"api.other.{i}": 10.0 for i in range(100 - len(HEALTHY))}
UPGRADED_DAYS_AGO = 12


def measurement_lists(dice, slowed):
    """Noise of 0.3% to 3% and 3% of spikes. Where `slowed`, a driver costs ten of the series 15%."""

    def one(place, name, level):
        time_factor = dice.lognormvariate(0, 0.003 * 10 ** (place % 10 / 9))
        time_factor *= dice.uniform(1.05, 1.4) if dice.random() < 0.03 else 1
        time_factor *= 1.15 if slowed and place >= 90 else 1
        value, unit = (level * time_factor, "us") if "api." in name else (level / time_factor, "GB/s")
        return {"series": name, "value": round(value, 4), "unit": unit}

    return [json.dumps([one(i, *series) for i, series in enumerate(LEVELS.items())]) for _ in range(3000)]


def outline(gpu, upgraded):
    """A run's facts and readings, as JSON members. One card in a hundred has lost lanes."""
    facts = {"gpu.uuid": f"GPU-{gpu}", "gpu.index": gpu % 8, "gpu.pci_address": f"0:{gpu % 8}"}
    facts |= {"gpu.model": "AB"[gpu // 8 % 2], "driver.version": "580.65" if upgraded else "570.86"}
    facts |= {f"label.fact{i}": "the same" for i in range(20)} | link(5, 8 if gpu % 100 == 9 else 16)
    readings = {"temperature_c": 41, "sm_clock_mhz": 1980, "throttle_reasons": [], "ecc_uncorrected": 0}
    return json.dumps({"facts": nights(f"node-{gpu // 8}", facts=facts)[0]["facts"], "readings": readings})[
        1:-1
    ]


def timed(daemon, path, body=None):
    """The milliseconds until the whole reply is in, and its size."""
    connection = http.client.HTTPConnection(daemon.address, timeout=600)
    start = time.perf_counter()
    connection.request("POST" if body else "GET", path, body)
    reply = connection.getresponse()
    text = reply.read()
    assert reply.status < 300, text
    return 1000 * (time.perf_counter() - start), len(text)


def processor_ms(daemon):
    """What the daemon has used so far, which other work on the machine hardly changes."""
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(") ")[2].split()
    return 1000 * (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def seed(daemon, gpus, days):
    dice = random.Random(days.start)
    lists = {slowed: measurement_lists(dice, slowed) for slowed in (False, True)}
    outlines = {(gpu, new): outline(gpu, new) for gpu in range(gpus) for new in (False, True)}
    for day in reversed(days):
        new, when = day < UPGRADED_DAYS_AGO, ago(days=day, hours=1)
        runs = [
            f'{{"id": "{gpu}-{day}", "started_at": "{when}", {outlines[gpu, new]}, '
            f'"measurements": {dice.choice(lists[new and gpu // 8 % 2 == 1])}}}'
            for gpu in range(gpus)
        ]
        for first in range(0, gpus, 250):
            timed(daemon, "/v1/runs", f"[{','.join(runs[first : first + 250])}]")


def report(daemon):
    month = ago(days=30)
    for path in (
        "check?host=node-1",
        "findings",
        "outliers",
        "standings",
        "changes",
        f"changes?since={month}",
        f"history?series={H2D}",
        f"history?series={H2D}&where=host.name=node-0&since=2000-01-01",
        "compare?by=driver.version",
        "compare?by=host.name",
        "compare?by=run.id&where=run.id=0-0&where=run.id=0-1",
    ):
        before = processor_ms(daemon)
        times, sizes = zip(*(timed(daemon, "/v1/" + path) for _ in range(15)), strict=True)
        used = (processor_ms(daemon) - before) / len(times)
        print(f"{statistics.median(times):8.1f} ms ({used:5.0f} of processor) {sizes[0]:9} bytes  {path}")
    daemon.post("/v1/runs", fresh := nights("node-0", facts={"gpu.uuid": "GPU-0"}))
    print(f"{timed(daemon, '/v1/check?host=node-0')[0]:8.1f} ms  check, just after a new run")
    start = time.perf_counter()
    daemon.cli("check", "--host", "node-1", status=None)
    print(f"{1000 * (time.perf_counter() - start):8.1f} ms  gpumem check, the whole process")
    print(re.search(r"VmRSS:\s*(.*)", Path(f"/proc/{daemon.process.pid}/status").read_text())[1], "resident")
    print(f"{timed(daemon, f'/v1/findings?until={month}')[0]:8.1f} ms  findings as they were a month ago")
    daemon.delete(f"/v1/runs/{fresh[0]['id']}")


def main(gpus, count, folder):
    with tempfile.TemporaryDirectory() as scratch:
        daemon = Daemon(Path(scratch) / "daemon", "hub", [], {})
        daemon.data = folder / f"{gpus}-gpus"
        daemon.start()
        try:
            seed(daemon, gpus, range(len(daemon.items("/v1/runs", where="gpu.uuid=GPU-1")), count))
            daemon.restart()
            print(f"{timed(daemon, '/v1/check?host=node-1')[0]:8.1f} ms  the first answer after a start")
            report(daemon)
        finally:
            daemon.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
