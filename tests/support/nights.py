"""A healthy H100's nightly runs, to post as they are or with something wrong."""

import random

from support.documents import ago, make_run

H2D, D2H = "copy.h2d.pinned", "copy.d2h.pinned"
HEALTHY = {
    H2D: 55.4,
    D2H: 55.2,
    "copy.d2d": 2950,
    "device.copy": 3040,
    "device.read": 3200,
    "api.launch": 2.5,
}


def link(generation, width, part=""):
    return {f"pcie.{part}generation": generation, f"pcie.{part}width": width}


def nights(host="lab-01", days=(0,), facts=None, figures=None, extra=(), readings=None):
    """A run for each of these many days ago. In `facts` and `figures`, None takes one away."""
    card = {"gpu.index": 0, "gpu.pci_address": "0000:17:00.0", "gpu.peak_gb_per_s": 3352, "gpu.ecc": True}
    system = {"os.type": "linux", "driver.version": "570.86"}
    facts = card | system | link(5, 16) | link(5, 16, "card_") | link(5, 16, "slot_") | (facts or {})

    def run(day):
        noise = random.Random(f"{host} {facts.get('gpu.uuid')} {day}")
        measurements = [
            {
                "series": name,
                "value": value * noise.gauss(1, 0.003),
                "unit": "us" if "api." in name else "GB/s",
            }
            for name, value in (HEALTHY | (figures or {})).items()
            if value is not None
        ]
        when = ago(days=day, hours=1)
        return make_run(
            host, facts=facts, started_at=when, measurements=[*measurements, *extra], readings=readings
        )

    return [run(day) for day in sorted(days, reverse=True)]


def unmeasured(status, reason, cause=None):
    """Arguments for `nights` that leave every series with this status."""
    gap = {"status": status, "reason": reason, "details": {"cause": cause} if cause else None}
    return {"figures": dict.fromkeys(HEALTHY), "extra": [gap | {"series": name} for name in HEALTHY]}


def codes(daemon, **params):
    return [f"{item['severity']} {item['code']}" for item in daemon.items("/v1/findings", **params)]
