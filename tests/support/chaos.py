"""A hub and its agents at work, through random kills, restarts and cut connections."""

import collections
import contextlib
import random
import time

from support.daemon import CHEAP, Daemon, wait_for
from support.relay import Relay


class Chaos:
    def __init__(self, folder, agent_count, seed):
        self.random = random.Random(seed)
        self.hub = Daemon(folder / "hub", "hub", ["--agent-timeout", "3s"]).start()
        self.hub.token = self.hub.make_token("--scope", "admin")
        enrolment = {"GPUMEM_TOKEN": self.hub.make_token("--enrol")}
        self.relays = [Relay(self.hub.address) for _ in range(agent_count)]
        self.agents = [
            Daemon(
                folder / f"agent-{n}",
                f"lab-{n:02}",
                ["--hub", relay.url],
                enrolment,
                {"gpus": [{"uuid": f"GPU-{n:08x}-0000-4000-8000-{0:012x}"}]},
            )
            for n, relay in enumerate(self.relays)
        ]
        self.jobs = []
        self.faults = collections.Counter()

    def close(self):
        for daemon in [*self.agents, self.hub]:
            if daemon.process:
                daemon.kill()
        for relay in self.relays:
            relay.close()

    def heal(self):
        for relay in self.relays:
            relay.is_down, relay.loses_replies_to = False, None
        for daemon in [self.hub, *self.agents]:
            if not daemon.process:
                daemon.start()
        wait_for(
            lambda: sum(host["connected"] for host in self.hub.items("/v1/hosts")) == len(self.agents) + 1
        )

    def ask_for_work(self):
        if not self.hub.process:
            return
        hosts = self.random.sample([agent.name for agent in self.agents], min(4, len(self.agents)))
        body = CHEAP | {"hosts": hosts, "repeat": self.random.randint(1, 3)}
        self.jobs.append(self.hub.post("/v1/jobs", body, runs="false")["id"])
        if self.random.random() < 0.1:
            self.hub.delete(f"/v1/jobs/{self.jobs[-1]}", wait=0)

    def strike(self):
        """One fault. What it leaves broken, `mend_some` may mend later."""
        daemon = self.hub if self.random.random() < 0.25 else self.random.choice(self.agents)
        relay = self.random.choice(self.relays)
        kind = self.random.choice(["kill", "kill", "restart", "cut", "outage", "lost replies"])
        if kind in ("kill", "restart") and not daemon.process:
            daemon.start()
        if kind == "kill":
            daemon.kill()
        elif kind == "restart":
            daemon.restart()
        else:
            relay.is_down = kind == "outage"
            relay.loses_replies_to = b"POST /v1/runs" if kind == "lost replies" else None
            relay.cut()
        self.faults[kind + (" of the hub" if daemon is self.hub and kind in ("kill", "restart") else "")] += 1

    def mend_some(self):
        for daemon in [self.hub, *self.agents]:
            if not daemon.process and self.random.random() < 0.5:
                daemon.start()
        for relay in self.relays:
            if self.random.random() < 0.15:
                relay.is_down, relay.loses_replies_to = False, None

    def check(self):
        """Returns how many runs there are, having found each on the hub once, as its agent has it."""
        for daemon in [self.hub, *self.agents]:
            wait_for(lambda daemon=daemon: all(job["finished_at"] for job in daemon.items("/v1/jobs")))
        wait_for(lambda: not any(agent.get("/v1/delivery")["undelivered"] for agent in self.agents))
        assert sorted(job["id"] for job in self.hub.items("/v1/jobs")) == sorted(self.jobs)

        measured = sorted(
            (content(run) for agent in self.agents for run in agent.items("/v1/runs")), key=id_of
        )
        assert sorted(map(content, self.hub.items("/v1/runs")), key=id_of) == measured
        made = collections.Counter((run["job"], run["facts"]["host.name"]) for run in measured)
        for job in (self.hub.get(f"/v1/jobs/{job}", runs="false") for job in self.jobs):
            for host in job["hosts"]:
                count, asked = made[job["id"], host["name"]], job["request"]["repeat"]
                assert count == asked if host["status"] == "succeeded" else count <= asked, (job, host)
        return len(measured)


def content(run):
    return {key: value for key, value in run.items() if not key.startswith("received_")}


def id_of(run):
    return run["id"]


def run_chaos(folder, agent_count, fault_count, seed):
    """Returns what happened, or fails if a run is lost or doubled or a job hangs."""
    with contextlib.closing(Chaos(folder, agent_count, seed)) as chaos:
        chaos.heal()
        for _ in range(fault_count):
            chaos.ask_for_work()
            time.sleep(chaos.random.uniform(0, 0.15))
            chaos.strike()
            chaos.mend_some()
        chaos.heal()
        runs = chaos.check()
        outcomes = sum(
            (collections.Counter(job["host_counts"]) for job in chaos.hub.items("/v1/jobs")),
            collections.Counter(),
        )
        return {"faults": dict(chaos.faults), "jobs": len(chaos.jobs), "runs": runs, "hosts": dict(outcomes)}
