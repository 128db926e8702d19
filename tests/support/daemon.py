"""Real gpumem processes, and a client that checks every reply against the API's description."""

import copy
import functools
import http.client
import json
import os
import re
import signal
import subprocess
import time
import urllib.parse
from dataclasses import dataclass
from pathlib import Path

from support.sim import SimulatedMachine
from support.spec import check_reply

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("GPUMEM_BUILD", ROOT / "build")).absolute()
GPUMEM = BUILD / "bin/gpumem"
PATIENCE_S = 60
CHEAP = {"benchmarks": ["api.launch"]}
HANGING = [{"call": "cuLaunchKernel", "effect": "hang"}]


def wait_for(condition, timeout=PATIENCE_S):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause := min(pause * 1.5, 0.2))
    return value


def clean_environment(extra=None):
    """Without the developer's own settings, and with any real GPU hidden from CUDA."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("GPUMEM_")}
    hidden = {} if "GPUMEM_SIM" in (extra or {}) else {"CUDA_VISIBLE_DEVICES": ""}
    return kept | hidden | {key: str(value) for key, value in (extra or {}).items()}


def gpumem(*arguments, env=None, status=0, stdin=None):
    """Runs a command to its end, and checks its exit status unless that is None."""
    command = [GPUMEM, *map(str, arguments)]
    done = subprocess.run(
        command,
        env=clean_environment(env),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S * 2,
    )
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @functools.cached_property
    def json(self):
        return json.loads(self.body)


class Daemon:
    """One `gpumem serve`. It keeps its data and its port from one start to the next.

    With `sim`, a profile such as `{}`, it has a simulated `machine`.
    """

    def __init__(self, folder, name, flags=(), env=None, sim=None):
        folder.mkdir(parents=True)
        self.folder, self.name, self.flags = folder, name, list(flags)
        self.machine = None if sim is None else SimulatedMachine(folder, **sim)
        self.temporary = folder / "tmp"
        self.temporary.mkdir()
        self.env = {"TMPDIR": self.temporary} | (self.machine.env if self.machine else {}) | (env or {})
        self.data = folder / "data"
        self.address = "127.0.0.1:0"
        self.url = self.process = self.token = self.tls = None
        self.checks_replies = True

    def launch(self):
        command = [GPUMEM, "serve", "--data", self.data, "--listen", self.address, "--name", self.name]
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, self.flags)], env=clean_environment(self.env), stderr=log
            )

    def start(self):
        def announced():
            assert self.process.poll() is None, self.log()
            return re.search(r"listening on (https?://(\S+))\n", self.log())

        self.launch()
        self.url, self.address = wait_for(announced).groups()
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns its exit status."""
        process, self.process = self.process, None
        process.send_signal(how)
        try:
            return process.wait(PATIENCE_S)
        finally:
            process.kill()

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self):
        assert self.stop() == 0, self.log()
        return self.start()

    def log(self):
        file = self.folder / "log"
        return file.read_text(errors="replace") if file.exists() else ""

    def children(self):
        """The process ids of its workers."""
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for file in lists for pid in read_if_there(file).split()]

    def unchecked(self):
        """A client that skips the check of replies, which is far slower than the daemon."""
        client = copy.copy(self)
        client.checks_replies = False
        return client

    def request(self, method, path, body=None, *, params=None, headers=None, token=None):
        """A body is sent as it is if bytes or text, and else as JSON. `token` is in place of `self.token`."""
        token = self.token if token is None else token
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        if not isinstance(body, bytes | str | None):
            body = json.dumps(body)
        target = path + ("?" + urllib.parse.urlencode(params, doseq=True) if params else "")
        connect = functools.partial(http.client.HTTPSConnection, context=self.tls)
        connection = (connect if self.tls else http.client.HTTPConnection)(
            self.address, timeout=PATIENCE_S * 2
        )
        try:
            connection.request(method, target, body.encode() if isinstance(body, str) else body, headers)
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        finally:
            connection.close()
        if self.checks_replies and method not in ("HEAD", "OPTIONS"):
            check_reply(method, path.split("?")[0], reply)
        return reply

    def call(self, method, path, body=None, /, **params):
        """The JSON of a reply that must be a success. Keywords are query parameters."""
        reply = self.request(method, path, body, params=params)
        assert reply.status < 300, reply.text
        return reply.json if reply.body else None

    get = functools.partialmethod(call, "GET")
    post = functools.partialmethod(call, "POST")
    patch = functools.partialmethod(call, "PATCH")
    delete = functools.partialmethod(call, "DELETE")

    def refusal(self, status, method, path, body=None, **options):
        """The `detail` of a reply that must have this status."""
        reply = self.request(method, path, body, **options)
        assert reply.status == status, reply.text
        return reply.json["detail"]

    def items(self, path, /, **params):
        """Every page of a list."""
        page = self.get(path, **params)
        return page["items"] + (
            self.items(path, **params | {"cursor": page["next"]}) if page.get("next") else []
        )

    def run_job(self, **body):
        """Measures one cheap series unless told otherwise, and returns the job once it has ended."""
        chosen = body.keys() & {"suite", "benchmarks", "pattern"}
        job = self.post("/v1/jobs", body if chosen else CHEAP | body, wait=PATIENCE_S)
        assert job["finished_at"], job
        return job

    def wait_until_running(self, job):
        wait_for(
            lambda: all(host["status"] == "running" for host in self.get(f"/v1/jobs/{job['id']}")["hosts"])
        )

    def joined(self):
        wait_for(lambda: self.get("/v1/delivery")["connected"])
        return self

    def ended(self, job):
        return self.get(f"/v1/jobs/{job['id']}", wait=PATIENCE_S)

    def cli(self, *arguments, env=None, **options):
        """Runs a command that is a client of this daemon."""
        reach = {"GPUMEM_URL": self.url, "GPUMEM_TOKEN": self.token or ""}
        return gpumem(*arguments, env=reach | (env or {}), **options)

    def make_token(self, *flags):
        return gpumem("token", "create", "--data", self.data, *flags).stdout.strip()


def read_if_there(file):
    try:
        return file.read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def is_alive(pid):
    return read_if_there(Path(f"/proc/{pid}/stat")).rpartition(") ")[2][:1] not in ("", "Z")
