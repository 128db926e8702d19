"""Durable ingest over HTTP, beside bare SQLite inserting the very rows that the daemon made of the same runs."""

import contextlib
import itertools
import multiprocessing
import shutil
import sqlite3
import time
from statistics import median, quantiles

from bench import fleet
from bench.endpoints import DEFAULT_QUERIES
from bench.hub import Client, Hub, ask, post_all
from support.documents import ago

RUNS = 1000
ROUNDS = 5


def rate(work):
    start = time.perf_counter()
    work()
    return RUNS / (time.perf_counter() - start)


def open_database(file):
    db = sqlite3.connect(file, isolation_level=None)
    db.execute("PRAGMA synchronous = FULL")
    return contextlib.closing(db)


def bare_rate(stored, bare, runs_per_commit):
    """Copies the last runs of `stored` into `bare`, which has all before them. It keeps no inventory."""
    rows = [
        stored.execute(f"SELECT * FROM {table} ORDER BY rowid DESC LIMIT {RUNS}").fetchall()[::-1]
        for table in ("runs", "documents")
    ]
    add_run, add_document = (
        f"INSERT INTO {table} VALUES ({','.join('?' * len(some[0]))})"
        for table, some in zip(("runs", "documents"), rows, strict=True)
    )

    def insert():
        for some in itertools.batched(zip(*rows, strict=True), runs_per_commit, strict=False):
            bare.execute("BEGIN IMMEDIATE")
            for run, document in some:
                bare.execute(add_run, run)
                bare.execute(add_document, document)
            bare.execute("COMMIT")

    return rate(insert)


def keep_asking(address):
    for path in itertools.cycle([*DEFAULT_QUERIES, f"/v1/findings?until={ago(days=30)}"]):
        ask(address, "GET", path)


@contextlib.contextmanager
def being_queried(hub):
    asker = multiprocessing.Process(target=keep_asking, args=[hub.address])
    asker.start()
    try:
        yield
        assert asker.is_alive()
    finally:
        asker.kill()
        asker.join()


def http_rate(hub, clients, runs_per_request):
    runs = hub.new_runs(RUNS)
    bodies = (
        runs
        if runs_per_request == 1
        else list(map(fleet.array, itertools.batched(runs, runs_per_request, strict=False)))
    )
    return rate(lambda: post_all(hub.address, bodies, clients))


def waits(hub):
    times = []
    with contextlib.closing(Client(hub.address)) as client:
        for run in hub.new_runs(RUNS * ROUNDS):
            start = time.perf_counter()
            client.send("POST", "/v1/runs", run)
            times.append(1000 * (time.perf_counter() - start))
    return median(times), quantiles(times, n=100)[-1], max(times)


def measure(seeded, table):
    """Works on copies of the hub's database."""
    hub = Hub(seeded.gpus, seeded.nights, seeded.folder, seeded.folder)
    hub.data.mkdir()
    file, bare_file = hub.data / "gpumem.db", hub.data / "bare.db"
    with open_database(seeded.data / "gpumem.db") as original, open_database(file) as copy:
        original.backup(copy)
    shutil.copy(file, bare_file)
    table.head("Runs a second", "gpumem", "Bare SQLite", "Ratio")
    with hub, open_database(file) as stored, open_database(bare_file) as bare:
        hub.get("/v1/check")
        for title, clients, runs_per_request in (
            ("One client, a run a request", 1, 1),
            ("Eight clients, a run a request", 8, 1),
            ("One client, 100 runs a request and a commit", 1, 100),
        ):
            pairs = [
                (http_rate(hub, clients, runs_per_request), bare_rate(stored, bare, runs_per_request))
                for _ in range(ROUNDS)
            ]
            ours, theirs = map(median, zip(*pairs, strict=True))
            table.row(title, ours, theirs, table.at_least(0.5, ours / theirs))
        table.head("Milliseconds to store a run", "Median", "99th percentile", "Worst")
        table.row("Alone", *waits(hub))
        with being_queried(hub):
            table.row("While another client asks without pause", *waits(hub))
    shutil.rmtree(hub.data)
