"""SIGKILL at random moments, under load and during start-up."""

import collections
import contextlib
import http.client
import time
from concurrent.futures import ThreadPoolExecutor

from support.chaos import run_chaos
from support.daemon import CHEAP, HANGING, wait_for
from support.faults import (
    SEED,
    assert_holds,
    assert_sound,
    dice_for,
    processes_of,
    random_run,
    sized,
    stored_runs,
)

KILLS_PER_FOLDER = sized(6, 10)


class Load:
    """Clients that go on until the daemon dies, and remember what it told them."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.acknowledged, self.in_doubt, self.jobs = [], [], []

    def post_runs(self, dice, most):
        while True:
            runs = [random_run(dice) for _ in range(dice.randint(1, most))]
            self.in_doubt.append(runs)
            self.daemon.unchecked().post("/v1/runs", runs if most > 1 else runs[0])
            self.in_doubt.remove(runs)
            self.acknowledged += runs

    def run_jobs(self, dice):
        while True:
            job = self.daemon.unchecked().post("/v1/jobs", CHEAP | {"repeat": dice.randint(1, 3)})
            self.jobs.append(job["id"])
            self.acknowledged += self.daemon.unchecked().ended(job)["runs"]

    def read_history(self):
        while True:
            self.daemon.unchecked().get("/v1/history", series="copy.h2d.pinned")
            time.sleep(0.02)

    def kill_within(self, seconds, dice):
        def until_it_dies(client, *arguments):
            with contextlib.suppress(OSError, http.client.HTTPException):
                client(*arguments)

        clients = [(self.post_runs, dice_for(dice.random()), most) for most in (1, 1, 40)]
        clients += [(self.run_jobs, dice_for(dice.random())), (self.read_history,)]
        with ThreadPoolExecutor(len(clients)) as pool:
            running = [pool.submit(until_it_dies, *client) for client in clients]
            time.sleep(dice.uniform(0, seconds))
            self.daemon.kill()
        for client in running:
            client.result()


def assert_jobs_have_ended(daemon, acknowledged):
    wait_for(lambda: all(job["finished_at"] for job in daemon.unchecked().items("/v1/jobs")))
    jobs = [daemon.unchecked().ended(job) for job in daemon.unchecked().items("/v1/jobs")]
    assert {job["id"] for job in jobs} >= set(acknowledged)
    for job in jobs:
        if job["status"] == "succeeded":
            assert len(job["runs"]) == job["request"].get("repeat", 1), job
        else:
            assert "the daemon died" in job["hosts"][0]["reason"], job
    return collections.Counter(f"jobs {job['status']}" for job in jobs)


def assert_answers_follow_from_the_runs(daemon):
    by_gpu = collections.defaultdict(list)
    for run in sorted(
        stored_runs(daemon, where="host.name=posted-*").values(), key=lambda run: run["started_at"]
    ):
        by_gpu[run["facts"]["gpu.uuid"]].append(run)
    for path in ("/v1/gpus", "/v1/hosts"):
        listed = daemon.items(path, where="host.name=posted-*")
        assert [each["last_run_at"] for each in listed] == [
            by_gpu[gpu][-1]["started_at"] for gpu in sorted(by_gpu)
        ]
    history = daemon.unchecked().items("/v1/history", series="copy.h2d.pinned")
    assert {track["gpu"]: [point["at"] for point in track["points"]] for track in history} == {
        gpu: [run["started_at"] for run in runs[-120:]] for gpu, runs in by_gpu.items()
    }


def kill_again_and_again(daemon, dice, start_up_s):
    load, counts = Load(daemon), collections.Counter()
    for kill in range(KILLS_PER_FOLDER):
        # A worker that hangs writes nothing, so no broken pipe would end it.
        daemon.machine.describe(faults=HANGING if kill % 5 == 2 else [])
        # The first kill comes while the database is being made.
        if kill % 5 == 0:
            daemon.launch()
            time.sleep(dice.uniform(0, start_up_s))
            daemon.kill()
        else:
            daemon.start()
            load.kill_within(0.4, dice)
            assert_sound(daemon)
        counts["kills at start-up" if kill % 5 == 0 else "kills under load"] += 1
        wait_for(lambda: not processes_of(daemon))
    daemon.machine.describe()
    daemon.start()
    counts += assert_jobs_have_ended(daemon, load.jobs)
    assert_holds(daemon, load.acknowledged)
    stored = stored_runs(daemon)
    for runs in load.in_doubt:
        assert len({run["id"] in stored for run in runs}) == 1, "an array was stored in part"
    assert_answers_follow_from_the_runs(daemon)
    assert_sound(daemon)
    assert daemon.stop() == 0
    counts["posts stored but not acknowledged"] = sum(runs[0]["id"] in stored for runs in load.in_doubt)
    return counts + collections.Counter({"runs acknowledged": len(load.acknowledged)})


def test_what_was_acknowledged_outlives_every_kill(make_daemon):
    began = time.monotonic()
    make_daemon(sim={}).start().stop()
    start_up_s = time.monotonic() - began
    counts = collections.Counter()
    for folder in range(sized(2, 50)):
        daemon = make_daemon("--benchmark-deadline", "2m", sim={})
        counts += kill_again_and_again(daemon, dice_for(folder), start_up_s)
    print(dict(counts))
    assert counts["runs acknowledged"] > 0


def test_a_fleet_loses_and_doubles_nothing_through_kills_restarts_and_cut_connections(tmp_path):
    happened = run_chaos(tmp_path, agent_count=sized(3, 20), fault_count=sized(25, 200), seed=SEED)
    print(happened)
    assert happened["runs"] > 0
