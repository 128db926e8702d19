"""Run documents to post."""

import uuid
from datetime import UTC, datetime, timedelta


def ago(**span):
    """An RFC 3339 time, as in `ago(days=2)`."""
    return (datetime.now(UTC) - timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%SZ")


def make_run(host="lab-01", value=55.0, facts=None, **fields):
    """A run of the host's one GPU, from an hour ago, with one figure."""
    return {
        "id": str(uuid.uuid4()),
        "started_at": ago(hours=1),
        "facts": {"host.name": host, "gpu.uuid": f"GPU-{host}", "gpu.model": "Test GPU"} | (facts or {}),
        "measurements": [{"series": "copy.h2d.pinned", "value": value, "unit": "GB/s"}],
    } | fields
