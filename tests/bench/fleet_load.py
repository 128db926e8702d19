"""A real hub under 1,000 light agents: ./dev exec python tests/bench/fleet_load.py [--tls]

The agents speak the real protocol with tokens of their own, and answer a job with a made-up run of 100 series
with 15 samples each. They share the machine with the hub, but only the hub's memory and CPU time are counted.
"""

import argparse
import asyncio
import contextlib
import json
import os
import random
import re
import resource
import secrets
import ssl
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.daemon import Daemon
from support.documents import ago
from support.tls import make_certificate

SERIES = 100
QUERIES = ["/healthz", "/v1/hosts", "/v1/runs?where=host.name=lab-0007", "/v1/compare?by=driver.version"]


class Link:
    """One connection to the hub."""

    def __init__(self, address, authority, token):
        self.address, self.authority, self.token = address.split(":"), authority, token

    async def __aenter__(self):
        self.reader, self.writer = await asyncio.open_connection(*self.address, ssl=self.authority)
        return self

    async def __aexit__(self, *_):
        self.writer.close()

    async def send(self, method, path, body=b""):
        head = (
            f"{method} {path} HTTP/1.1\r\nAuthorization: Bearer {self.token}\r\nContent-Length: {len(body)}"
        )
        self.writer.write(head.encode() + b"\r\n\r\n" + body)
        head = await self.reader.readuntil(b"\r\n\r\n")
        reply = await self.reader.readexactly(int(re.search(rb"Content-Length: (\d+)", head)[1]))
        assert head.startswith(b"HTTP/1.1 2"), reply
        return reply

    async def post(self, path, body):
        return json.loads(await self.send("POST", path, json.dumps(body).encode()) or "null")


def measurements():
    def one(number):
        samples = [float(f"{random.gauss(50 + number, 0.3):.5g}") for _ in range(15)]
        figure = {"series": f"load.series_{number}", "value": statistics.median(samples), "unit": "GB/s"}
        return figure | {
            "method": 1,
            "samples": samples,
            "details": {"bytes": 1 << 26, "stopped": "converged"},
        }

    return [one(number) for number in range(SERIES)]


async def agent(number, link_with, enrolment, figures):
    name, secret = f"lab-{number:04}", secrets.token_hex(32)
    facts = {"host.name": name, "driver.version": f"58{number % 2}.0"} | {
        f"fact.{n}": f"value {n}" for n in range(30)
    }
    gpu = facts | {"gpu.uuid": f"GPU-{number}", "gpu.index": 0, "gpu.model": "Load GPU"}
    state = {"session": name, "tasks": []}

    async def work(job):
        async with link_with(secret) as link:
            await link.post("/v1/agent/report", state | {"tasks": [{"job": job, "status": "running"}]})
            run = {"id": job + name, "job": job, "started_at": ago(), "facts": gpu, "measurements": figures}
            await link.post("/v1/runs", run)
            await link.post("/v1/agent/report", state | {"tasks": [{"job": job, "status": "succeeded"}]})

    async with link_with(enrolment) as link, asyncio.TaskGroup() as working:
        hello = {
            "name": name,
            "identity": name,
            "session": name,
            "secret": secret,
            "facts": facts,
            "gpus": [gpu],
        }
        await link.post("/v1/agent/join", hello)
        link.token = secret
        while True:
            orders = await link.post("/v1/agent/poll", state)
            state["schedules_version"] = orders["schedules_version"]
            for start in orders["start"]:
                state["tasks"].append({"job": start["job"], "status": "queued"})
                working.create_task(work(start["job"]))


async def drip(link):
    """Sends a request a byte at a time, and starts again when cut off."""
    while True:
        with contextlib.suppress(OSError):
            async with link:
                link.writer.write(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
                while True:
                    link.writer.write(b"a")
                    await link.writer.drain()
                    await asyncio.sleep(1)


def trusting(authority):
    return authority and ssl.create_default_context(cafile=authority)


def time_queries(address, authority, token, until):
    """Runs in a process of its own, so that the agents' turns do not count as the hub's."""

    async def ask():
        times = {query: [] for query in QUERIES}
        context = trusting(authority)
        while not until.exists():
            for query in QUERIES:
                start = time.monotonic()
                async with Link(address, context, token) as link:
                    await link.send("GET", query)
                times[query].append(1000 * (time.monotonic() - start))
            await asyncio.sleep(0.1)
        return times

    return asyncio.run(ask())


@contextlib.contextmanager
def phase(title, hub):
    def cpu_seconds():
        fields = Path(f"/proc/{hub.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    start, used = time.monotonic(), cpu_seconds()
    yield
    took, used = time.monotonic() - start, cpu_seconds() - used
    status = Path(f"/proc/{hub.process.pid}/status").read_text()
    resident, peak = (int(re.search(rf"{key}:\s+(\d+)", status)[1]) * 1024e-6 for key in ("VmRSS", "VmHWM"))
    print(
        f"{title}: {took:.1f} s, {used / took:.1%} of a core, {resident:.0f} MB (peak so far {peak:.0f} MB)"
    )


async def measure(hub, authority, arguments, prober):
    context = trusting(authority)

    def link_with(token):
        return Link(hub.address, context, token)

    async def ask(method, path, body=b""):
        async with link_with(hub.token) as link:
            return json.loads(await link.send(method, path, body))

    @contextlib.asynccontextmanager
    async def probed(title):
        done = hub.folder / title
        times = asyncio.wrap_future(prober.submit(time_queries, hub.address, authority, hub.token, done))
        with phase(title, hub):
            try:
                yield
            finally:
                done.touch()
        for query, taken in (await times).items():
            print(f"  {query}: median {statistics.median(taken):.1f} ms, worst {max(taken):.0f} ms")

    enrolment, figures = hub.make_token("--enrol"), [measurements() for _ in range(20)]
    with phase("Alone", hub):
        await asyncio.sleep(1)
    async with asyncio.TaskGroup() as group:
        with phase(f"{arguments.agents} agents enrol at once", hub):
            load = [
                group.create_task(agent(n, link_with, enrolment, figures[n % 20]))
                for n in range(arguments.agents)
            ]
            while sum(
                host["connected"] for host in (await ask("GET", "/v1/hosts?limit=100000"))["items"]
            ) <= len(load):
                await asyncio.sleep(0.5)
        await ask("POST", "/v1/schedules", b'{"cron": "0 0 29 2 *", "hosts": "lab-*"}')
        await asyncio.sleep(1)
        with phase("Connected and idle", hub):
            await asyncio.sleep(arguments.idle_s)
        async with probed("A sweep of all at once"):
            job = await ask("POST", "/v1/jobs?wait=120&runs=false", b'{"hosts": "lab-*"}')
        assert (job["status"], job["run_count"]) == ("succeeded", arguments.agents), job["host_counts"]
        load += [group.create_task(drip(link_with(""))) for _ in range(100)]
        async with probed("With 100 dripping clients"):
            await asyncio.sleep(20)
        for task in load:
            task.cancel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=1000)
    parser.add_argument("--idle-s", type=float, default=50, help="by default two rounds of polls")
    parser.add_argument("--tls", action="store_true")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as prober:
        prober.submit(int).result()
        authority, certificate, key = make_certificate(Path(name), "IP:127.0.0.1")
        hub = Daemon(
            Path(name) / "hub", "hub", ["--tls-cert", certificate, "--tls-key", key] * arguments.tls
        ).start()
        try:
            hub.token = hub.make_token("--scope", "admin")
            asyncio.run(measure(hub, authority if arguments.tls else None, arguments, prober))
        finally:
            start = time.monotonic()
            hub.stop()
            print(f"SIGTERM to exit: {time.monotonic() - start:.1f} s")


if __name__ == "__main__":
    main()
