"""The tarball, unpacked somewhere else, and what is generated for it."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support.daemon import BUILD, ROOT, clean_environment, gpumem

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|anl|pthread))\.so\.\d")


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.skipif(bool(os.environ.get("GPUMEM_SANITIZE")), reason="sanitizer builds are not shipped")
def test_the_bundle_needs_nothing_but_an_old_glibc_and_measures(tmp_path):
    sysroot = Path(output("g++", "-print-sysroot").strip()).resolve()
    toolchain = sysroot.parents[1]
    tarball = output(ROOT / "scripts/bundle.sh", BUILD, toolchain, tmp_path / "dist", "-G", "TGZ").strip()
    output("tar", "-xzf", tarball, "-C", tmp_path)
    programs = [tmp_path / "gpumem/bin" / name for name in ("gpumem", "gpumem-worker")]

    loaded = [Path(path).resolve() for path in re.findall(r"(/\S+) \(0x", output("ldd", *programs))]
    assert [path for path in loaded if tmp_path not in path.parents and not GLIBC.fullmatch(path.name)] == []
    contents = b"".join(path.read_bytes() for path in {*programs, *loaded} if tmp_path in path.parents)
    assert max(int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", contents)) <= 28

    old_glibc = [sysroot / "lib64/ld-linux-x86-64.so.2", "--library-path", sysroot / "lib64"]
    for program in programs:
        assert output(*old_glibc, program, "--version", env={"LD_BIND_NOW": "1"})
    runs = output(programs[1], "--benchmark=host.first_touch", env=clean_environment())
    assert json.loads(runs)[0]["measurements"][0]["value"] > 0

    notices = {path.name for path in (tmp_path / "gpumem/licenses").iterdir()}
    assert {"openssl", "libsqlite", "libstdcxx", "cpp-httplib", "dashboard.txt"} <= notices


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("bac", ["backup"]),
        ("token re", ["revoke"]),
        ("token create --json --sc", ["--scope"]),
        ("run --sui", ["--suite"]),
        ("serve --config my", []),
    ],
)
def test_bash_completes_commands_and_their_flags(typed, offered):
    ask = f"COMP_WORDS=(gpumem {typed}) COMP_CWORD={len(typed.split())}; _gpumem; echo ${{COMPREPLY[@]}}"
    assert output("bash", "-c", gpumem("completion").stdout + ask).split() == offered
