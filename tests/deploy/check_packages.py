"""The packages on throw-away machines, by the commands of docs/deploy.md. Run by `./dev check packages`."""

import re
import shlex
import shutil
import subprocess

import pytest
from support.daemon import ROOT, wait_for
from support.machine import USER, bundle, documented, lab, require

ADMIN = "/opt/gpumem/bin/gpumem-admin"


@pytest.fixture(scope="module", autouse=True)
def tools():
    require("man-db")


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    return bundle(tmp_path_factory.mktemp("dist"))


@pytest.fixture
def node(tmp_path):
    with lab(tmp_path, "lab-01") as (machine,):
        machine.fit_gpu()
        yield machine


def measure(machine):
    job = machine.ask("run --suite link")
    assert job["status"] == "succeeded" and job["runs"][0]["facts"]["gpu.model"] == "Simulated GPU"
    return job["runs"][0]["id"]


def runs(machine):
    return {run["id"] for run in machine.ask("runs")["items"]}


def test_the_service_is_closed_and_confined_from_its_first_start_and_measures(node, dist):
    node.install(dist / "gpumem.deb")
    assert node.run("curl -so /dev/null -w '%{http_code}' 127.0.0.1:7460/v1/runs") == "401"
    assert node.run("stat -c '%U %a' /var/lib/gpumem{,/admin.token}") == "gpumem 700\ngpumem 600"
    assert node.run("cat /var/lib/gpumem/admin.token") not in node.run("journalctl -u gpumem")
    assert node.run("systemd-analyze verify gpumem.service 2>&1; systemctl is-enabled gpumem") == "enabled"
    status = node.run("cat /proc/$(systemctl show --value -p MainPID gpumem)/status")
    assert re.search(r"CapBnd:\s0+\n.*NoNewPrivs:\s1\nSeccomp:\s2\n", status, re.DOTALL)
    assert node.ask("run --suite full")["status"] == "succeeded"

    page = node.attempt("man --warnings gpumem", USER)
    assert "--keep-samples TIME" in page.stdout and page.stderr == ""
    assert "gpumem" in node.run("source /usr/share/bash-completion/completions/gpumem; complete -p gpumem")


def test_every_setting_in_the_config_file_is_one_that_the_daemon_knows(node, dist):
    node.install(dist / "gpumem.deb")
    node.run(
        r"sed -E 's/^#([a-z])/\1/' /etc/gpumem/gpumem.toml >all.toml; gpumem token list --config all.toml"
    )


def test_a_wrong_name_or_invitation_is_refused_and_changes_nothing(node, dist):
    node.install(dist / "gpumem.deb")
    node.run("gpumem-admin hub 192.0.2.11 invitation; head -2 invitation >cut; cp -a /etc/gpumem before")
    for command, cause in [
        ("hub hub.example:7460 other", "no port"),
        ("hub hub.example other", "is not for hub.example"),
        ("join cut", "not an invitation"),
        ("join nowhere", "no file"),
    ]:
        assert cause in node.attempt(f"gpumem-admin {command}").stderr
    assert "as root" in node.attempt("gpumem-admin hosts", USER).stderr
    node.run("diff -r before /etc/gpumem; test ! -e other; gpumem-admin hosts")


def test_data_tokens_and_settings_outlast_an_upgrade_and_data_a_purge(node, dist, tmp_path):
    node.install(dist / "gpumem.deb")
    run = measure(node)
    node.run("""echo 'label = "rack=a3"' >>/etc/gpumem/gpumem.toml""")
    token = node.run("cat /var/lib/gpumem/admin.token")

    node.install(bundle(tmp_path, "-G", "DEB", "-D", "CPACK_DEBIAN_PACKAGE_VERSION=99") / "gpumem.deb")
    assert node.run("dpkg-query --show gpumem") == "gpumem\t99"
    assert runs(node) == {run} and node.run("cat /var/lib/gpumem/admin.token") == token
    assert node.ask("run --suite link")["runs"][0]["facts"]["label.rack"] == "a3"

    node.run("dpkg --purge gpumem; test ! -e /opt/gpumem; test ! -e /etc/gpumem")
    assert not node.succeeds("systemctl is-active gpumem")
    node.install(dist / "gpumem.deb")
    assert run in runs(node)


def test_the_tarball_serves_and_a_backup_comes_back(node, dist):
    shutil.copy(dist / "gpumem.tar.gz", node.path(f"/home/{USER}"))
    node.run("\n".join(documented("From the tarball")[0]), USER)
    node.wait_until_serving()
    kept = measure(node)

    node.run(f"ln -s {ADMIN} /usr/bin")
    back_up, restore = documented("Backups")
    node.run("\n".join(back_up), USER)
    measure(node)
    node.run("\n".join(restore), USER)
    node.wait_until_serving()
    assert runs(node) == {kept}
    measure(node)


def test_a_newcomer_gets_a_hub_two_agents_and_a_sweep_in_ten_commands(tmp_path):
    """It clones what is committed. `scp` and `ssh` are played by this function."""
    (commands,) = documented("A hub, two agents and a nightly sweep")
    assert len(commands) <= 10 and not re.search(r"[;&|]", "".join(commands))
    clone, build, *rest = commands
    subprocess.run(["sh", "-ec", f"{clone.replace('URL', ROOT.as_uri())}; {build}"], cwd=tmp_path, check=True)

    with lab(tmp_path, "hub.example", "lab-01", "lab-02") as (hub, *agents):
        home = f"/home/{USER}"
        shutil.copytree(tmp_path / "gpumem/dist", hub.path(f"{home}/gpumem/dist"))
        shutil.rmtree(tmp_path / "gpumem")
        named = {agent.name: agent for agent in agents}
        for agent in agents:
            agent.fit_gpu()
        for command in rest:
            match shlex.split(command):
                case ["scp", *files, target]:
                    hub.run(f"cat {' '.join(files)} >/dev/null", USER)
                    for file in files:
                        shutil.copy(hub.path(f"{home}/{file}"), named[target.rstrip(":")].path(home))
                case ["ssh", "-t", target, script]:
                    assert "has joined" in named[target].run(script, USER)
                case _:
                    print(hub.run(command, USER))

        assert {run["facts"]["host.name"] for run in hub.ask("runs")["items"]} == set(named)
        assert hub.run(f"stat -c %a {home}/invitation") == "600"
        for agent in agents:
            wait_for(lambda agent=agent: "nightly" in agent.run(f"{ADMIN} schedule list"))
        hub.run(f"{ADMIN} token revoke invitation; systemctl restart gpumem")
        hub.wait_until_serving()
        assert hub.ask("run --suite link --hosts 'lab-*'")["status"] == "succeeded"
