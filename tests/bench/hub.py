"""A daemon that holds a seeded fleet, and a client light enough to time it."""

import contextlib
import itertools
import re
import socket
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import fleet
from support.daemon import Daemon


class Client:
    """One connection that stays open. Python's own client would take longer than many replies do."""

    def __init__(self, address):
        self.address, self.file = address, None

    def send(self, method, path, body=b""):
        if self.file is None:
            host, port = self.address.split(":")
            with socket.create_connection((host, int(port))) as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.file = connection.makefile("rwb")
        self.file.write(
            f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
        self.file.flush()
        head = b"".join(iter(self.next_line, b"\r\n")).decode()
        if "Transfer-Encoding: chunked" in head:
            reply = b"".join(iter(self.next_chunk, b""))
        else:
            reply = (
                self.file.read(int(length[1]))
                if (length := re.search(r"Content-Length: (\d+)", head))
                else b""
            )
        if "Connection: close" in head:
            self.close()
        assert head.startswith("HTTP/1.1 2"), f"{method} {path}: {reply[:500]}"
        return reply

    def next_line(self):
        line = self.file.readline()
        assert line, "the server has closed the connection"
        return line

    def next_chunk(self):
        return self.file.read(int(self.next_line(), 16) + 2)[:-2]

    def close(self):
        if self.file:
            self.file.close()
        self.file = None


def ask(address, method, path, body=b""):
    """On a new connection, as curl would."""
    with contextlib.closing(Client(address)) as client:
        return client.send(method, path, body)


def post_all(address, bodies, clients):
    def post_some(share):
        with contextlib.closing(Client(address)) as client:
            for body in share:
                client.send("POST", "/v1/runs", body)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(post_some, (bodies[first::clients] for first in range(clients))))


class Hub(Daemon):
    """Its own jobs run on the simulated driver. `times` holds the seconds that each thing took, by its name."""

    def __init__(self, gpus, nights, scratch, kept):
        super().__init__(scratch / f"{gpus}x{nights}", "hub", sim={})
        self.gpus, self.nights = gpus, nights
        self.data = kept / f"{gpus}-gpus-{nights}-nights"
        self.times = defaultdict(list)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        if self.process:
            self.stop()

    def seed(self):
        if (self.data / "seeded").exists():
            return
        runs = (fleet.run(gpu, night) for night in reversed(range(self.nights)) for gpu in range(self.gpus))
        for some in itertools.batched(runs, 1000, strict=False):
            post_all(
                self.address, list(map(fleet.array, itertools.batched(some, 50, strict=False))), clients=2
            )
        (self.data / "seeded").touch()

    def new_runs(self, count):
        name = uuid.uuid4().hex
        return [fleet.run(number % self.gpus, 0, f"{name}-{number}") for number in range(count)]

    @contextlib.contextmanager
    def timing(self, name):
        start = time.perf_counter()
        yield
        self.times[name].append(time.perf_counter() - start)

    def ask(self, method, path, body=b""):
        return ask(self.address, method, path, body)

    def megabytes(self, key="VmRSS"):
        return (
            int(re.search(rf"{key}:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])
            * 1024e-6
        )
