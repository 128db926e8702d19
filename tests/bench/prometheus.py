"""The same questions on the same figures, to a hub and to Prometheus in turn. Their answers must agree."""

import contextlib
import json
import re
import subprocess
import time
import urllib.parse
from statistics import median

from bench import fleet
from bench.hub import ask
from support.daemon import wait_for

ROUNDS = 15
COMPARED_NIGHTS = fleet.UPGRADED_NIGHTS_AGO + 10


def backfill(hub, folder):
    """Into blocks as long as those that Prometheus would have compacted by then."""
    file = folder / "figures.txt"
    with file.open("w") as text:
        for gpu in range(hub.gpus):
            nights = [
                (
                    fleet.driver_of(night),
                    f"{fleet.start_of(night).timestamp():.0f}",
                    fleet.measurements_of(gpu, night)[0],
                )
                for night in reversed(range(hub.nights))
            ]
            for place, series in enumerate(fleet.SERIES):
                name = f'figure{{host="{fleet.host_of(gpu)}",gpu="GPU-{gpu}",series="{series["series"]}"'
                text.writelines(
                    f'{name},driver="{driver}"}} {values[place]} {at}\n' for driver, at, values in nights
                )
        text.write("# EOF\n")
    command = ["promtool", "tsdb", "create-blocks-from", "--max-block-duration=486h", "openmetrics"]
    subprocess.run([*command, file, folder / "tsdb"], check=True, stdout=subprocess.DEVNULL)
    file.unlink()


@contextlib.contextmanager
def prometheus_with(hub):
    """Gives its address."""
    folder = hub.data.with_name(hub.data.name + "-prometheus")
    if not (folder / "prometheus.yml").exists():
        folder.mkdir(exist_ok=True)
        backfill(hub, folder)
        (folder / "prometheus.yml").touch()
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", "--storage.tsdb.retention.time=2y"]
    log = folder / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(
            ["prometheus", *flags, "--web.listen-address=127.0.0.1:0"], cwd=folder, stderr=file
        ) as process,
    ):
        try:
            wait_for(lambda: "Server is ready" in log.read_text())
            yield re.search(r"Listening on.* address=(127.0.0.1:[1-9]\d*)", log.read_text())[1]
        finally:
            process.terminate()


def latest_agree(ours, theirs):
    figures = {
        (item["gpu"], each["series"]): each["value"]
        for item in ours["items"]
        for each in item["measurements"]
    }
    return figures == {
        (each["metric"]["gpu"], each["metric"]["series"]): float(each["value"][1]) for each in theirs
    }


def levels_agree(ours, theirs):
    levels = {
        (each["metric"]["driver"], each["metric"]["series"]): float(each["value"][1]) for each in theirs
    }
    [group] = ours["groups"]
    return len(levels) == 2 * len(group["series"]) and all(
        abs(levels[driver, each["name"]] / each[side] - 1) < 0.01
        for each in group["series"]
        for driver, side in ((ours["baseline"], "baseline"), (group["name"], "value"))
    )


def questions():
    for scope, param, selector in (
        ("every series", "", "figure"),
        ("one series", f"&series={fleet.H2D}", f'figure{{series="{fleet.H2D}"}}'),
    ):
        yield (
            f"Latest figures, {scope}",
            f"/v1/figures?facts=false&limit=10000{param}",
            f"last_over_time({selector}[1d])",
            latest_agree,
        )
        levels = f"exp(avg by (series, driver) (ln(quantile_over_time(0.5, {selector}[{COMPARED_NIGHTS}d]))))"
        yield f"By driver, {scope}", f"/v1/compare?by=driver.version{param}", levels, levels_agree


def timed(address, path):
    start = time.perf_counter()
    reply = ask(address, "GET", path)
    return 1000 * (time.perf_counter() - start), reply


def measure(hub, table):
    table.head(
        f"Milliseconds, at {hub.gpus} GPUs and {hub.nights} nights", "gpumem", "Prometheus", "Times as fast"
    )
    with prometheus_with(hub) as address:
        for title, path, query, agree in questions():
            their_path = "/api/v1/query?" + urllib.parse.urlencode({"query": query})
            our_times, their_times = [], []
            for _ in range(ROUNDS):
                (our_time, ours), (their_time, theirs) = timed(hub.address, path), timed(address, their_path)
                our_times.append(our_time)
                their_times.append(their_time)
            assert agree(json.loads(ours), json.loads(theirs)["data"]["result"]), (
                f"{title}: the answers differ"
            )
            table.row(
                title,
                median(our_times),
                median(their_times),
                table.at_least(2, median(their_times) / median(our_times)),
            )
