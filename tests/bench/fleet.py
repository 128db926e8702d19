"""A seeded fleet whose runs have the shape of a real `full` run: 100 series, with their samples. Its figures are made up."""

import functools
import json
import random
from datetime import UTC, datetime, timedelta

from support.daemon import ROOT

MODEL_RUN = json.loads((ROOT / "examples/h100.json").read_text())[-1]
MEASURED = [each for each in MODEL_RUN["measurements"] if "value" in each]
SERIES = sorted(MEASURED, key=lambda each: "@" in each["series"])[:100]
GPUS_PER_HOST = 8
UPGRADED_NIGHTS_AGO = 12
H2D = "copy.h2d.pinned"


def host_of(gpu):
    return f"node-{gpu // GPUS_PER_HOST:03}"


def driver_of(night):
    return "580.65" if night < UPGRADED_NIGHTS_AGO else "570.86"


def is_narrow(gpu):
    return gpu % 100 == 9


@functools.cache
def measurements(number, upgraded, narrow):
    """The values, and all as JSON. Noise is 0.3% to 3% with 3% of spikes, and the new driver slows calls by 15%."""
    dice = random.Random(f"{number} {upgraded} {narrow}")

    def one(place, model):
        is_rate, is_link = (
            model["unit"].endswith("/s"),
            model["series"].startswith(("copy.h2d", "copy.d2h", "zero_copy")),
        )
        sigma = 0.003 * (1 if is_rate and model["value"] > 45 else 10 ** (place % 10 / 9))
        slowness = dice.lognormvariate(0, sigma) * (dice.uniform(1.05, 1.4) if dice.random() < 0.03 else 1)
        slowness *= 1.15 if upgraded and model["series"].startswith(("api.", "alloc.")) else 1
        slowness *= 2 if narrow and is_link and is_rate else 1
        level = model["value"] / slowness if is_rate else model["value"] * slowness
        value, *samples = (
            float(f"{level * dice.gauss(1, sigma / 3):.5g}") for _ in [0, *model.get("samples", [])]
        )
        return model | {"value": value, "samples": samples}

    made = [one(place, model) for place, model in enumerate(SERIES)]
    return [each["value"] for each in made], json.dumps(made, separators=(",", ":"))


def measurements_of(gpu, night):
    number = random.Random(gpu * 100_003 + night).randrange(200 if is_narrow(gpu) else 2000)
    return measurements(number, night < UPGRADED_NIGHTS_AGO, is_narrow(gpu))


@functools.cache
def set_up(gpu, driver):
    """A run's facts and readings, as JSON members. One card in a hundred has lost half its lanes."""
    facts = MODEL_RUN["facts"] | {
        "host.name": host_of(gpu),
        "gpu.uuid": f"GPU-{gpu}",
        "gpu.index": gpu % GPUS_PER_HOST,
        "gpu.pci_address": f"0000:{gpu % GPUS_PER_HOST + 1}0:00.0",
        "gpu.model": "Made-up GPU " + "AB"[gpu // GPUS_PER_HOST % 2],
        "driver.version": driver,
        "pcie.width": 8 if is_narrow(gpu) else 16,
    }
    return json.dumps({"facts": facts, "readings": MODEL_RUN["readings"]}, separators=(",", ":"))[1:-1]


def start_of(night):
    return datetime.now(UTC).replace(microsecond=0) - timedelta(days=night, hours=1)


def run(gpu, night, name=None):
    """As JSON."""
    return (
        f'{{"id":"{name or night}-{gpu}","started_at":"{start_of(night).isoformat()}",'
        f'{set_up(gpu, driver_of(night))},"measurements":{measurements_of(gpu, night)[1]}}}'
    ).encode()


def array(runs):
    return b"[" + b",".join(runs) + b"]"
