"""Whichever driver call fails, no wrong figure is stored as good."""

import re

import pytest
from pytest import approx
from support.daemon import ROOT
from support.runs import figures
from support.sim import MIB

CALLS = sorted(set(re.findall(r'"(cu[A-Z]\w+)"', (ROOT / "engine/worker/driver.hpp").read_text())))
SERIES = ["copy.h2d.duplex", "copy.d2h.staged", "copy.h2d.registered", "alloc.pool", "api.pointer_query"]
SERIES += [
    "kernel.box_muller",
    "managed.prefetch.h2d",
    "managed.advise.accessed_by",
    "roundtrip.managed_attached",
]
FLAGS = ["--pattern", '{"size": "1MiB", "rounds": 2}']
GPU = {"memory_bytes": 8 * MIB, "memory": 5, "h2d": 2, "d2h": 2, "duplex": 1}
# These name an error, or need a second GPU.
NOT_REACHED = {
    "cuGetErrorName",
    "cuGetErrorString",
    "cuDeviceCanAccessPeer",
    "cuCtxEnablePeerAccess",
    "cuDeviceGetName",
}


@pytest.mark.parametrize("effect", ["error", "sticky"])
def test_a_failing_call_gives_the_right_figure_or_none(measure, machine, effect):
    right = figures(measure(*SERIES, flags=FLAGS, **GPU))
    assert all(isinstance(value, float) for value in right.values())
    for call in (call for call in CALLS if call not in NOT_REACHED):
        planted = len(machine.events(effect))
        faults = [{"call": call, "effect": effect, "times": 1}]
        run = measure(*SERIES, flags=FLAGS, profile={"faults": faults}, **GPU)
        assert len(machine.events(effect)) > planted, call
        assert figures(run).keys() == right.keys(), call
        for each in run["measurements"]:
            if "value" in each:
                assert each["value"] == approx(right[each["series"]], rel=0.02), call
            else:
                assert each["details"]["cause"] == "error", (call, each)
