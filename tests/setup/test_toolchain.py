"""./dev on a machine with no conda, against a release page on loopback."""

import functools
import hashlib
import http.server
import platform
import shutil
import subprocess
import threading

import pytest
from support.daemon import ROOT

INSTALLER = b'#!/bin/sh\necho "$@" >> "$HOME/calls"\nmkdir -p "$5/conda-meta"\n'
ASSET = "micromamba-linux-" + platform.machine().replace("x86_", "")
TOOLS = "bash cat chmod curl cut dirname ls mkdir mv rm sha256sum touch true uname"


@pytest.fixture
def dev(tmp_path):
    release, tools = tmp_path / "release", tmp_path / "tools"
    release.mkdir()
    tools.mkdir()
    for tool in TOOLS.split():
        (tools / tool).symlink_to(shutil.which(tool))
    (release / ASSET).write_bytes(INSTALLER)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=release)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()

        def run(digest):
            (release / f"{ASSET}.sha256").write_text(digest + "\n")
            env = {
                "PATH": tools,
                "HOME": tmp_path,
                "GPUMEM_TOOLCHAIN": tmp_path / "toolchain",
                "GPUMEM_MICROMAMBA_URL": f"http://127.0.0.1:{server.server_port}",
            }
            return subprocess.run([ROOT / "dev", "exec", "true"], env=env, capture_output=True, text=True)

        yield run
        server.shutdown()


def test_micromamba_is_fetched_and_the_environment_made_once(dev, tmp_path):
    for _ in range(2):
        done = dev(hashlib.sha256(INSTALLER).hexdigest())
        assert done.returncode == 0, done.stderr
    assert (tmp_path / "calls").read_text().count(f"--file {ROOT / 'environment.yml'}") == 1


def test_a_download_with_the_wrong_digest_is_neither_run_nor_kept(dev, tmp_path):
    done = dev(hashlib.sha256(b"something else").hexdigest())
    assert done.returncode != 0
    assert "does not match" in done.stderr
    assert not (tmp_path / "calls").exists()
    assert not list((tmp_path / ".cache/gpumem").iterdir())


def test_a_folder_of_the_users_own_is_not_replaced(dev, tmp_path):
    (tmp_path / "toolchain").mkdir()
    (precious := tmp_path / "toolchain/thesis.txt").write_text("mine")
    assert "not a conda environment" in dev(hashlib.sha256(INSTALLER).hexdigest()).stderr
    assert precious.read_text() == "mine"
