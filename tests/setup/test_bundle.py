"""The tarball, unpacked somewhere else."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support.daemon import BUILD, ROOT, clean_environment

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|anl|pthread))\.so\.\d")


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.skipif(bool(os.environ.get("GPUMEM_SANITIZE")), reason="sanitizer builds are not shipped")
def test_the_bundle_needs_nothing_but_an_old_glibc_and_measures(tmp_path):
    toolchain = Path(output("g++", "-print-sysroot").strip()).resolve().parents[1]
    tarball = output(ROOT / "scripts/bundle.sh", BUILD, toolchain, tmp_path / "dist").strip()
    output("tar", "-xzf", tarball, "-C", tmp_path)
    programs = sorted((tmp_path / "gpumem/bin").iterdir())

    loaded = [Path(path).resolve() for path in re.findall(r"(/\S+) \(0x", output("ldd", *programs))]
    assert [path for path in loaded if tmp_path not in path.parents and not GLIBC.fullmatch(path.name)] == []
    contents = b"".join(path.read_bytes() for path in {*programs, *loaded} if tmp_path in path.parents)
    assert max(int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", contents)) <= 28

    runs = output(programs[1], "--benchmark=host.first_touch", env=clean_environment())
    assert json.loads(runs)[0]["measurements"][0]["value"] > 0
