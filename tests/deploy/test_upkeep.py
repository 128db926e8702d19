"""The first token, backups and thinning."""

import sqlite3
import threading
from contextlib import closing

from support.daemon import gpumem, wait_for
from support.documents import make_run


def sampled_run(samples=(54.9, 55.0, 55.2)):
    figure = {"series": "copy.h2d.pinned", "value": 55.0, "unit": "GB/s", "details": {"bytes": 4096}}
    return make_run(measurements=[figure | {"samples": list(samples)}])


def samples_of(daemon, run):
    return daemon.get(f"/v1/runs/{run['id']}")["measurements"][0].get("samples")


def ids(daemon):
    return {run["id"] for run in daemon.items("/v1/runs")}


def test_init_closes_the_daemon_and_leaves_one_private_admin_token(make_daemon):
    daemon = make_daemon()
    daemon.make_token("--enrol")
    said = gpumem("init", "--data", daemon.data)
    file = daemon.data / "admin.token"
    token = file.read_text().strip()
    assert file.stat().st_mode & 0o777 == 0o600
    assert token not in said.stdout + said.stderr

    file.unlink()
    gpumem("init", "--data", daemon.data)
    assert not file.exists()
    daemon.start().refusal(401, "GET", "/v1/runs")
    daemon.token = token
    assert daemon.post("/v1/schedules", {"cron": "0 3 * * *"})["id"]


def test_a_backup_taken_amid_writes_restores_all_that_was_acknowledged(daemon, make_daemon, tmp_path):
    acknowledged, done = [], threading.Event()

    def post():
        while not done.is_set():
            pair = [sampled_run(), sampled_run()]
            daemon.post("/v1/runs", pair)
            acknowledged.extend(run["id"] for run in pair)

    poster = threading.Thread(target=post)
    poster.start()
    try:
        wait_for(lambda: len(acknowledged) >= 6)
        before = list(acknowledged)
        gpumem("backup", "--data", daemon.data, tmp_path / "copy.db")
    finally:
        done.set()
        poster.join()
    assert (tmp_path / "copy.db").stat().st_mode & 0o777 == 0o600

    restored = make_daemon()
    gpumem("restore", "--data", restored.data, tmp_path / "copy.db")
    found = ids(restored.start())
    assert set(before) <= found and len(found) % 2 == 0
    assert restored.get(f"/v1/runs/{before[0]}") == daemon.get(f"/v1/runs/{before[0]}")
    with closing(sqlite3.connect(restored.data / "gpumem.db")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_restored_hub_regains_what_agents_delivered_after_the_backup(hub, start_agent, tmp_path):
    agent = start_agent("lab-01")
    gpumem("backup", "--data", hub.data, tmp_path / "copy.db")
    later = {agent.run_job()["runs"][0]["id"]}
    wait_for(lambda: ids(hub) == later)

    hub.stop()
    hub.data.rename(tmp_path / "lost")
    gpumem("restore", "--data", hub.data, tmp_path / "copy.db")
    hub.start()
    wait_for(lambda: ids(hub) == later)


def test_a_restored_agent_is_still_the_same_host(hub, start_agent, tmp_path):
    agent = start_agent("lab-01")
    gpumem("backup", "--data", agent.data, tmp_path / "copy.db")
    agent.stop()
    agent.data.rename(tmp_path / "lost")
    gpumem("restore", "--data", agent.data, tmp_path / "copy.db")
    agent.name = "lab-02"
    agent.start().joined()
    hosts = {host["name"]: host for host in hub.items("/v1/hosts")}
    assert hosts["lab-02"]["former_names"] == ["lab-01"]


def test_backup_and_restore_replace_nothing_and_leave_nothing_behind(daemon, tmp_path):
    notes, empty, new = tmp_path / "notes.txt", tmp_path / "empty", tmp_path / "new"
    notes.write_text("not a database " * 100)
    empty.touch()
    gpumem("backup", "--data", daemon.data, tmp_path / "copy.db")
    (tmp_path / "cut.db").write_bytes((tmp_path / "copy.db").read_bytes()[:50_000])
    for command, data, file, cause in [
        ("backup", daemon.data, notes, "exists"),
        ("backup", new, tmp_path / "other.db", "no gpumem data"),
        ("restore", daemon.data, tmp_path / "copy.db", "stop the daemon"),
        ("restore", new, notes, "not a database"),
        ("restore", new, empty, "not a database"),
        ("restore", new, tmp_path / "cut.db", "malformed"),
    ]:
        assert cause in gpumem(command, "--data", data, file, status=1).stderr
    assert notes.read_text() == "not a database " * 100
    assert list(new.iterdir()) == list(tmp_path.glob("*.part-*")) == []


def test_thinning_takes_only_old_samples_and_only_when_asked(daemon):
    old, young = [sampled_run() for _ in range(60)], sampled_run()
    daemon.post("/v1/runs", [*old, young])
    daemon.stop()
    with closing(sqlite3.connect(daemon.data / "gpumem.db")) as db, db:
        db.execute("UPDATE runs SET received_at = 0 WHERE id <> ?", [young["id"]])
    whole = daemon.start().get(f"/v1/runs/{old[0]['id']}")
    assert whole["measurements"][0].pop("samples")

    daemon.flags += ["--keep-samples", "30d"]
    daemon.restart()
    wait_for(lambda: samples_of(daemon, old[-1]) is None)
    assert daemon.get(f"/v1/runs/{old[0]['id']}") == whole
    assert samples_of(daemon, young) == [54.9, 55.0, 55.2]

    daemon.post("/v1/runs", old[0])
    daemon.refusal(409, "POST", "/v1/runs", make_run(value=1.0, id=old[0]["id"]))
    daemon.refusal(409, "POST", "/v1/runs", young | {"measurements": sampled_run([1])["measurements"]})


def test_an_agent_thins_nothing_before_its_hub_has_it(hub, start_agent):
    agent = start_agent("lab-01", "--keep-samples", "1ms")
    hub.stop()
    run = agent.run_job()["runs"][0]
    agent.restart()
    hub.start()
    agent.restart()
    wait_for(lambda: samples_of(agent, run) is None)
    assert samples_of(hub, run)
