"""Requests made from the API's description and then spoilt, with a fixed seed: no 5xx, and no reply off the spec."""

import copy
import json
import os
import random
import re

from support.daemon import CHEAP, ROOT
from support.documents import ago, make_run
from support.spec import operations, resolve

ROUNDS = int(os.environ.get("GPUMEM_FUZZ_ROUNDS", 12))
ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    1e308,
    1e-320,
    2**63,
    -(2**63),
    2**64,
    "",
    "*",
    "é\u202e",
    "a" * 300,
    "0",
    "{}",
    [],
    {},
]
ODD += ["9999-12-31T23:59:59Z", "1970-01-01", "nan", "inf", "%s{}", "a=b", "copy.d2d@1", [[]], {"a": None}]
PLAUSIBLE = {
    "by": ["host.name", "run.id", "job.id", "gpu.model", "pcie.width"],
    "series": ["copy.h2d.pinned", "device.latency@16KiB", "roundtrip.pinned"],
    "where": ["host.name=h*", "run.id=*", "pcie.width=16"],
    "host": ["h100"],
    "limit": [1, 2],
    "since": [ago(days=3)],
    "until": [ago(seconds=1)],
}


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def spoilt(body, dice):
    body = copy.deepcopy(body)
    for parent, key in dice.sample(
        found := list(places(body)), min(len(found), dice.choice([0, 1, 1, 2, 6]))
    ):
        parent[key] = copy.deepcopy(dice.choice(ODD))
    return body


def body_for(path, dice, real_run):
    if "run" in path or "import" in path:
        measurements = [each for each in real_run["measurements"] if "@" not in each["series"]]
        measurements = [
            {key: each[key] for key in each if key != "samples"} for each in dice.sample(measurements, 12)
        ]
        measurements += [
            {"series": "roundtrip.zero_copy", "value": 2, "unit": "ms", "params": {"size": 4096}}
        ]
        return real_run | {
            "id": make_run()["id"],
            "started_at": ago(hours=dice.randrange(99)),
            "measurements": measurements,
        }
    if "schedule" in path:
        return CHEAP | {
            "cron": "0 3 29 2 *",
            "time_zone": "Europe/Berlin",
            "spread_s": 1,
            "window_s": 60,
            "hosts": ["*"],
        }
    if "job" in path:
        return CHEAP | {"repeat": 1, "labels": {"a": "b"}, "hosts": ["*"], "if_busy": "skip"}
    return (
        {"where": ["host.name=h100"], "series": ["copy.*"], "note": "n"}
        if "baseline" in path
        else {"retired": False}
    )


def test_no_request_gets_a_server_error(daemon):
    dice = random.Random(1)
    real_runs = json.loads((ROOT / "examples/h100.json").read_text())
    daemon.post("/v1/runs", real_runs[-2:])
    ids = ["h100", real_runs[-2]["id"], real_runs[0]["facts"]["gpu.uuid"], "absent"]
    statuses = set()
    for _ in range(ROUNDS):
        for method, template, operation in operations():
            query = [resolve(each) for each in operation.get("parameters", [])]
            params = {
                each["name"]: dice.choice(PLAUSIBLE.get(each["name"], ODD) if dice.random() < 0.8 else ODD)
                for each in query
                if each["in"] == "query"
                and each["name"] != "wait"
                and (each.get("required") or dice.random() < 0.25)
            }
            path = re.sub(r"\{\w+\}", dice.choice(ids), template)
            body = (
                spoilt(body_for(template, dice, real_runs[-1]), dice) if "requestBody" in operation else None
            )
            reply = daemon.request(method, path, body, params=params)
            assert reply.status < 500, (method, path, params, body, reply.text)
            statuses.add(reply.status)
    assert statuses >= {200, 201, 202, 400, 404}
