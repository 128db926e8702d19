"""Jumps of a daemon's wall clock. The machine's own is never touched."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from support.daemon import CHEAP, wait_for
from support.documents import make_run
from support.system import SimulatedSystem

HOUR, DAY, YEAR = timedelta(hours=1), timedelta(days=1), timedelta(days=365)
NIGHTLY = CHEAP | {"cron": "0 3 * * *"}
TONIGHT = (datetime.now(UTC) + 2 * DAY).replace(hour=3, minute=0, second=0, microsecond=0)
# A daemon looks at its clock every second, so within this it would have done what it must not.
TIME_TO_NOTICE_S = 1.5


@pytest.fixture
def daemon(make_daemon):
    return make_daemon(sim={})


@pytest.fixture
def system(daemon):
    """The started daemon's. Its clock stands twelve hours before tonight's firing."""
    system = SimulatedSystem.under(daemon)
    system.set_clock(TONIGHT - 12 * HOUR)
    daemon.start()
    return system


def firings(daemon):
    """The time and the status of each job, oldest first."""
    return [(datetime.fromisoformat(job["created_at"]), job["status"]) for job in daemon.items("/v1/jobs")][
        ::-1
    ]


def latest_run(daemon):
    """All that tell of the latest run must agree."""
    [track] = daemon.items("/v1/history", series="api.launch")
    [gpu] = daemon.items("/v1/gpus")
    assert (track["points"][-1]["run"], gpu["last_run_at"]) == (
        daemon.items("/v1/runs")[0]["id"],
        track["points"][-1]["at"],
    )
    return track["points"][-1]


@pytest.mark.parametrize("jump", [YEAR, -YEAR], ids=["forwards", "backwards"])
def test_a_job_neither_times_out_nor_stalls_nor_ends_before_it_began(daemon, system, tmp_path, jump):
    busy = tmp_path / "busy"
    busy.touch()
    daemon.machine.describe(gpus=[{"others": [{"while_file": str(busy)}]}])
    job = daemon.post("/v1/jobs", CHEAP | {"repeat": 2, "if_busy": "wait"})
    wait_for(lambda: "waiting" in str(daemon.get(f"/v1/jobs/{job['id']}")["hosts"][0].get("progress")))
    system.set_clock(system.now() + jump)
    time.sleep(TIME_TO_NOTICE_S)
    busy.unlink()

    job = daemon.ended(job)
    assert (job["status"], len(job["runs"])) == ("succeeded", 2)
    for part, start in [(job, "created_at"), (job["hosts"][0], "started_at")]:
        assert datetime.fromisoformat(part["finished_at"]) >= datetime.fromisoformat(part[start])


def test_a_firing_happens_once_however_the_clock_crosses_it(daemon, system):
    daemon.post("/v1/schedules", NIGHTLY)
    system.set_clock(TONIGHT + HOUR / 2)
    wait_for(lambda: firings(daemon) == [(TONIGHT, "succeeded")])
    for moment in [TONIGHT - HOUR, TONIGHT + HOUR / 2, TONIGHT + 9 * DAY + 2 * HOUR]:
        system.set_clock(moment)
        time.sleep(TIME_TO_NOTICE_S)

    system.set_clock(TONIGHT + 10 * DAY)
    wait_for(lambda: len(firings(daemon)) > 1 and firings(daemon)[-1][1] == "succeeded")
    assert (firings(daemon)[1:], len(daemon.items("/v1/runs"))) == ([(TONIGHT + 10 * DAY, "succeeded")], 2)


@pytest.mark.parametrize(("spread_s", "outcome"), [(0, "succeeded"), (80_000, "skipped")])
def test_a_schedule_goes_on_after_the_clock_has_been_a_year_ahead(daemon, system, spread_s, outcome):
    schedule = daemon.post("/v1/schedules", NIGHTLY | {"spread_s": spread_s})
    path = f"/v1/schedules/{schedule['id']}"
    system.set_clock(TONIGHT + YEAR)
    wait_for(lambda: (TONIGHT + YEAR, "queued" if spread_s else "succeeded") in firings(daemon))
    system.set_clock(TONIGHT - HOUR)
    wait_for(lambda: (TONIGHT + YEAR, outcome) in firings(daemon))

    daemon.patch(path, {"spread_s": 0})
    time.sleep(TIME_TO_NOTICE_S)
    system.set_clock(TONIGHT + HOUR / 2)
    wait_for(lambda: firings(daemon)[-1] == (TONIGHT, "succeeded"))
    assert [each["job"] for each in daemon.get(path)["last_outcomes"]] == [daemon.items("/v1/jobs")[0]["id"]]


def test_an_agent_keeps_to_the_hubs_time_when_its_own_clock_jumps(daemon, system, make_daemon):
    agent = make_daemon("--hub", daemon.url, name="lab-01", sim={})
    agents_system = SimulatedSystem.under(agent)
    agents_system.set_clock(system.now())
    agent.start().joined()
    daemon.post("/v1/schedules", NIGHTLY | {"hosts": "lab-01"})
    wait_for(lambda: agent.items("/v1/schedules"))
    daemon.stop()
    agents_system.set_clock(agents_system.now() + 12.5 * HOUR)
    time.sleep(TIME_TO_NOTICE_S)
    assert firings(agent) == []
    agent.restart()
    time.sleep(TIME_TO_NOTICE_S)
    assert firings(agent) == []


@pytest.mark.parametrize(
    "error", [YEAR, 2 * DAY, -HOUR, -3 * DAY, -50 * YEAR], ids=lambda error: f"{error / DAY:.2f} days"
)
def test_the_run_made_last_is_the_latest_while_the_clock_is_wrong_and_once_it_is_right(daemon, system, error):
    def measure_at(moment):
        system.set_clock(moment)
        [run] = daemon.run_job()["runs"]
        assert latest_run(daemon)["run"] == run["id"]
        return latest_run(daemon)

    nights = [measure_at(TONIGHT + night * DAY) for night in range(5)]
    measure_at(TONIGHT + 4 * DAY + HOUR / 2 + error)
    last = measure_at(TONIGHT + 5 * DAY)
    assert abs(datetime.fromisoformat(last["at"]) - (TONIGHT + 5 * DAY)) < HOUR
    [track] = daemon.restart().items("/v1/history", series="api.launch")
    assert [point for point in track["points"] if point in nights] == nights
    assert track["points"][-1] == last


def test_an_old_run_that_is_posted_late_keeps_its_date_whatever_the_clock_has_done(daemon, system):
    system.set_clock(TONIGHT + HOUR)
    daemon.post("/v1/runs", make_run(started_at=system.now().isoformat()))
    system.set_clock(TONIGHT)
    old = make_run()
    daemon.post("/v1/runs", old)
    [track] = daemon.items("/v1/history", series="copy.h2d.pinned")
    assert [point["at"] for point in track["points"] if point["run"] == old["id"]] == [old["started_at"]]
