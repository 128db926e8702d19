"""Runs the scripts of web/tests/, which drive Chromium."""

import os
import shutil
import subprocess

from support.daemon import ROOT

CHROMIUM = os.environ.get("GPUMEM_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


def drive(script, **settings):
    """Returns what it printed. Each setting reaches it as a variable GPUMEM_NAME."""
    variables = {
        f"GPUMEM_{name.upper()}": value for name, value in (settings | {"chromium": CHROMIUM}).items()
    }
    done = subprocess.run(
        ["node", script],
        cwd=ROOT / "web/tests",
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
