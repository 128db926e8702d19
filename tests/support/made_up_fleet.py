"""A seeded fleet with planted faults, for what shows one. Its figures are made up."""

import random

from support.documents import ago
from support.nights import link

LINK = {
    f"copy.{way}.{kind}": level
    for way in ("h2d", "d2h")
    for kind, level in {
        "pinned": 55,
        "duplex": 50,
        "pageable": 11,
        "registered": 55,
        "write_combined": 55,
        "staged": 42,
        "fresh": 2,
    }.items()
} | {"zero_copy.read": 51, "zero_copy.write": 52}
MEMORY = {
    "copy.d2d": 2950,
    "device.read": 3200,
    "device.write": 3250,
    "device.copy": 3040,
    "device.triad": 3080,
}
HOST = {"host.copy": 70, "host.first_touch": 3}
TIMES = {
    "ns": {
        "zero_copy.latency": 1200,
        "device.latency.l1": 20,
        "device.latency.l2": 143,
        "device.latency.dram": 330,
        "api.pointer_query": 60,
    },
    "us": {
        "copy.h2d.latency": 7,
        "copy.d2h.latency": 7,
        "alloc.device": 200,
        "alloc.pool": 2,
        "alloc.pinned": 1500,
        "alloc.register": 600,
        "api.launch": 2.5,
        "api.sync": 7,
    },
    "ms": {"api.context": 200, "roundtrip.pageable": 6, "roundtrip.pinned": 2.2, "roundtrip.zero_copy": 2},
}


def levels(width, with_curves):
    rates = (
        {name: min(level, level * width / 16 if level > 40 else level) for name, level in LINK.items()}
        | MEMORY
        | HOST
    )
    times = {name: (level, unit) for unit, some in TIMES.items() for name, level in some.items()}
    for kib in (4**power for power in range(1, 10) if with_curves):
        rates[f"copy.h2d.pinned@{kib}KiB"] = rates["copy.h2d.pinned"] * kib / (kib + 380)
        times[f"device.latency@{kib}KiB"] = (20 if kib < 200 else 143 if kib < 30_000 else 330, "ns")
    return {name: (level, "GB/s") for name, level in rates.items()} | times


def night_of(host, index, days_ago, narrow=False, with_curves=False):
    """A new driver slowed launches 12 days ago. A `narrow` card lost half its lanes 6 days ago."""
    dice = random.Random(f"{host} {index} {days_ago}")
    width, upgraded = 8 if narrow and days_ago < 6 else 16, days_ago < 12
    measurements = [
        {
            "series": name,
            "unit": unit,
            "value": round(
                level
                * dice.gauss(1, 0.004 if unit == "GB/s" else 0.012)
                * (1.25 if upgraded and name == "api.launch" else 1),
                3,
            ),
        }
        for name, (level, unit) in levels(width, with_curves).items()
    ]
    facts = (
        {
            "host.name": host,
            "os.type": "linux",
            "driver.version": "580.65" if upgraded else "570.86",
            "gpu.uuid": f"GPU-{random.Random(f'{host} {index}').getrandbits(64):016x}",
            "gpu.index": index,
            "gpu.model": "Made-up GPU",
            "gpu.pci_address": f"0000:{index + 1}0:00.0",
            "gpu.peak_gb_per_s": 3352,
        }
        | link(5, width)
        | link(5, 16, "card_")
        | link(5, 16, "slot_")
    )
    return {
        "id": f"{host}-{index}-{days_ago}",
        "started_at": ago(days=days_ago, hours=3),
        "facts": facts,
        "measurements": measurements,
    }


def seed(daemon, hosts, gpus_each, nights, with_curves=False):
    """The last GPU of the second host, and of every fortieth after it, is narrow."""
    for days_ago in reversed(range(nights)):
        runs = [
            night_of(host, index, days_ago, place % 40 == 1 and index == gpus_each - 1, with_curves)
            for place, host in enumerate(hosts)
            for index in range(gpus_each)
        ]
        daemon.post("/v1/runs", runs)
