"""A hub under many light agents, over HTTP and over TLS.

They speak the real protocol with tokens of their own, and answer a job with a made-up run. They share the machine with
the hub, but only the hub's memory and processor time are counted.
"""

import asyncio
import contextlib
import json
import os
import re
import resource
import secrets
import ssl
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench import fleet
from bench.hub import Hub
from support.tls import make_certificate

IDLE_S = 50  # Two rounds of polls.

QUERIES = ["/healthz", "/v1/hosts", "/v1/runs?where=host.name=lab-0007", "/v1/findings"]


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


async def agent(number, link_with, enrolment):
    name, secret = f"lab-{number:04}", secrets.token_hex(32)
    run = fleet.run(number, 0).replace(fleet.host_of(number).encode(), name.encode())
    gpu = json.loads(run)["facts"]
    facts = {key: value for key, value in gpu.items() if not key.startswith(("gpu.", "pcie."))}
    state = {"session": name, "tasks": []}

    async def work(job):
        async with link_with(secret) as link:
            await link.post("/v1/agent/report", state | {"tasks": [{"job": job, "status": "running"}]})
            await link.send("POST", "/v1/runs", f'{{"job":"{job}",'.encode() + run[1:])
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


def processor_seconds(hub):
    fields = Path(f"/proc/{hub.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


async def load(hub, authority, prober, table):
    context = trusting(authority)

    def link_with(token):
        return Link(hub.address, context, token)

    async def ask(method, path, body=b""):
        async with link_with(hub.token) as link:
            return json.loads(await link.send(method, path, body))

    @contextlib.asynccontextmanager
    async def phase(title, probed=True):
        done = hub.folder / title
        if not probed:
            done.touch()
        times = asyncio.wrap_future(prober.submit(time_queries, hub.address, authority, hub.token, done))
        start, used = time.monotonic(), processor_seconds(hub)
        try:
            yield
        finally:
            done.touch()
        took, used = time.monotonic() - start, processor_seconds(hub) - used
        worst = [max(taken, default="") for taken in (await times).values()]
        table.row(
            title, took, 100 * used / took, hub.megabytes(), hub.megabytes("VmHWM"), worst[0], max(worst)
        )

    async def count_connected():
        return sum(host["connected"] for host in (await ask("GET", "/v1/hosts?limit=100000"))["items"])

    enrolment = hub.make_token("--enrol")
    async with asyncio.TaskGroup() as group:
        async with phase("Enrolling at once", probed=False):
            tasks = [group.create_task(agent(number, link_with, enrolment)) for number in range(hub.gpus)]
            while await count_connected() <= hub.gpus:
                await asyncio.sleep(0.5)
        await ask("POST", "/v1/schedules", b'{"cron": "0 0 29 2 *", "hosts": "lab-*"}')
        await asyncio.sleep(1)
        async with phase("Connected and idle", probed=False):
            await asyncio.sleep(IDLE_S)
        async with phase("All sweeping at once"):
            job = await ask("POST", "/v1/jobs?wait=120&runs=false", b'{"hosts": "lab-*"}')
        assert (job["status"], job["run_count"]) == ("succeeded", hub.gpus), job["host_counts"]
        tasks += [group.create_task(drip(link_with(""))) for _ in range(100)]
        async with phase("With 100 clients that drip bytes"):
            await asyncio.sleep(20)
        for task in tasks:
            task.cancel()


def measure(count, scratch, table):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    authority, certificate, key = make_certificate(scratch, "IP:127.0.0.1")
    with ProcessPoolExecutor(1) as prober:
        prober.submit(int).result()
        for name, flags in (("HTTP", []), ("TLS", ["--tls-cert", certificate, "--tls-key", key])):
            table.head(
                f"{count} agents over {name}",
                "Seconds",
                "% of a core",
                "MB",
                "Peak MB",
                "Worst `/healthz`, ms",
                "Worst query, ms",
            )
            hub = Hub(count, 0, scratch / name, scratch / name)
            hub.flags = flags
            with hub:
                hub.token = hub.make_token("--scope", "admin")
                asyncio.run(load(hub, authority if flags else None, prober, table))
