"""What the tests of faults share: their size and seed, and looks at a daemon from outside."""

import contextlib
import os
import random
import sqlite3
from pathlib import Path

from support.daemon import PATIENCE_S, is_alive, read_if_there, wait_for
from support.documents import ago, make_run

FULL = os.environ.get("GPUMEM_FAULTS") == "full"
SEED = int(os.environ.get("GPUMEM_FAULTS_SEED", 1))
# A sanitizer holds freed memory back and reserves terabytes. It looks for leaks itself.
SANITIZED = bool(os.environ.get("GPUMEM_SANITIZE"))


def sized(small, full):
    return full if FULL else small


def dice_for(*purpose):
    return random.Random(str((SEED, *purpose)))


def random_run(dice, sample_count=20):
    """A run of one of four hosts, from the last month."""
    run = make_run(
        f"posted-{dice.randrange(4)}",
        value=round(dice.uniform(50, 56), 2),
        id=f"{dice.getrandbits(64):x}",
        started_at=ago(seconds=dice.randrange(3600, 30 * 86400)),
    )
    run["measurements"][0]["samples"] = [round(dice.uniform(50, 56), 3) for _ in range(sample_count)]
    return run


def holds_whole(stored, posted):
    """Whether a stored document has all that was posted. It also has defaults, and a receipt."""
    if isinstance(posted, dict):
        return all(key in stored and holds_whole(stored[key], posted[key]) for key in posted)
    if isinstance(posted, list):
        return len(stored) == len(posted) and all(map(holds_whole, stored, posted))
    return stored == posted


def stored_runs(daemon, **query):
    """By id. Checking each against the API's description would take most of a test's time."""
    return {run["id"]: run for run in daemon.unchecked().items("/v1/runs", limit=1000, **query)}


def assert_holds(daemon, runs):
    stored = stored_runs(daemon)
    assert [run["id"] for run in runs if not holds_whole(stored.get(run["id"], {}), run)] == []


def assert_sound(daemon):
    """It only reads, so that it does not recover the database in the daemon's place."""
    with contextlib.closing(sqlite3.connect(f"file:{daemon.data}/gpumem.db?mode=ro", uri=True)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []


def failure_to_start(daemon):
    """What it says as it gives up."""
    daemon.launch()
    wait_for(lambda: daemon.process.poll() is not None or "listening on" in daemon.log())
    assert "listening on" not in daemon.log()
    process, daemon.process = daemon.process, None
    assert process.wait(PATIENCE_S) == 1, daemon.log()
    return daemon.log()


def processes_of(daemon):
    """The daemon and its workers, orphans included: they alone have its simulated machine in their environment."""
    mark = f"GPUMEM_SIM={daemon.env['GPUMEM_SIM']}\0".encode()
    found = set()
    for file in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark in file.read_bytes():
                found.add(int(file.parent.name))
    return set(filter(is_alive, found))


def status_of(daemon, key):
    """A number of /proc/PID/status. Sizes are in KiB."""
    lines = read_if_there(Path(f"/proc/{daemon.process.pid}/status")).splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{key}:"))


def holdings(daemon):
    """What it could leak, apart from memory and the files of its bounded pools of database connections."""
    files = []
    for link in Path(f"/proc/{daemon.process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            files.append(link.readlink().name)
    pooled = sum(name.startswith("gpumem.db") for name in files)
    assert pooled <= 20
    return {
        "children": len(daemon.children()),
        "threads": status_of(daemon, "Threads"),
        "descriptors": len(files) - pooled,
        "files": len([*daemon.data.iterdir(), *daemon.temporary.iterdir()]),
    }


def holdings_at_rest(daemon):
    """The least of each over a moment, once its first survey is over."""
    daemon.get("/v1/gpus")
    wait_for(lambda: not daemon.children())
    looks = []
    wait_for(lambda: looks.append(holdings(daemon)) or len(looks) == 8)
    return {key: min(look[key] for look in looks) for key in looks[0]}


def assert_back_to(daemon, at_rest):
    with contextlib.suppress(AssertionError):
        wait_for(lambda: all(count <= at_rest[key] for key, count in holdings(daemon).items()))
        return
    raise AssertionError(f"{daemon.name} holds {holdings(daemon)}, and held {at_rest}")
