"""Fixtures for the tests that run real daemons."""

import itertools

import pytest

pytest.register_assert_rewrite("support")

from support.daemon import Daemon  # noqa: E402
from support.sim import uuid  # noqa: E402


@pytest.fixture
def make_daemon(tmp_path):
    """Makes daemons that have not started yet, each with its own data folder, and stops them afterwards."""
    made = []

    def make(*flags, name="lab-00", env=None, sim=None):
        made.append(Daemon(tmp_path / f"daemon-{len(made)}", name, flags, env, sim))
        return made[-1]

    yield make
    statuses = [daemon.stop() for daemon in reversed(made) if daemon.process]
    assert not any(statuses), "\n".join(daemon.log() for daemon in made)


@pytest.fixture
def start_daemon(make_daemon):
    return lambda *flags, **options: make_daemon(*flags, **options).start()


@pytest.fixture
def daemon(start_daemon):
    """A running daemon with no GPU."""
    return start_daemon()


@pytest.fixture
def hub(start_daemon):
    return start_daemon(name="hub")


@pytest.fixture
def start_agent(start_daemon, hub):
    """Starts an agent of `hub`, by default with one GPU of its own, and waits until it has joined."""
    numbers = itertools.count(100)

    def start(name, *flags, url=None, env=None, **profile):
        profile.setdefault("gpus", [{"uuid": uuid(next(numbers))}])
        return start_daemon("--hub", url or hub.url, *flags, name=name, env=env, sim=profile).joined()

    return start
