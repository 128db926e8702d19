"""Throw-away machines: systemd in private namespaces, on an overlay of this system's files."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.daemon import BUILD, ROOT, wait_for
from support.sim import uuid

TOOLCHAIN = Path(os.environ.get("GPUMEM_TOOLCHAIN", ROOT / ".toolchain")).absolute()
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
ADDRESSES = {"hub.example": "192.0.2.1", "lab-01": "192.0.2.11", "lab-02": "192.0.2.12"}
USER = "newcomer"

BOOT = r"""
folder=$1 name=$2
shift 2
mount -t tmpfs tmpfs "$folder"
cd "$folder"
mkdir upper work root
mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work root
cd root
for hidden in /dev /run /tmp "$@"; do
  if [ -d ".$hidden" ]; then mount -t tmpfs -o mode=755 tmpfs ".$hidden"; fi
done
chmod 1777 tmp
for device in null zero full random urandom tty; do cp -a /dev/$device dev; done
mkdir dev/pts
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
rm -rf etc/systemd/system/*.wants etc/hosts etc/hostname etc/resolv.conf etc/fstab usr/sbin/policy-rc.d
echo "$name" >etc/hostname
pivot_root . mnt
umount --lazy mnt
exec setpriv --bounding-set -sys_time,-sys_module,-sys_boot,-sys_rawio,-mknod,-syslog \
  /lib/systemd/systemd --unit=basic.target
"""


def require(*packages):
    """Fails, saying what is missing, unless this is root on a Debian that has these packages."""
    if os.geteuid() != 0 or not shutil.which("dpkg-query"):
        pytest.fail("This check needs root on Debian, to make its namespaces.", pytrace=False)
    listed = subprocess.getoutput("dpkg-query --show -f '${db:Status-Status}:${Package} '").split()
    needed = ("systemd", "iproute2", "sudo", "curl", "openssl", "ca-certificates", "tzdata", *packages)
    if missing := [name for name in needed if f"installed:{name}" not in listed]:
        pytest.fail(f"This check needs: apt install {' '.join(missing)}", pytrace=False)


def bundle(folder, *cpack_flags):
    subprocess.run([ROOT / "scripts/bundle.sh", BUILD, TOOLCHAIN, folder, *cpack_flags], check=True)
    return folder


class Machine:
    """It sees neither the checkout nor the toolchain, and no network but that of the other machines."""

    def __init__(self, folder, name):
        folder.mkdir()
        self.name, self.pid = name, None
        mounts = (line.split() for line in Path("/proc/mounts").read_text().splitlines())
        unified = next(mount[1] for mount in mounts if mount[2] == "cgroup2")
        own = Path("/proc/self/cgroup").read_text().split("0::/")[1].strip()
        self._cgroup = Path(unified, own, f"gpumem-{os.getpid()}-{name}")
        self._cgroup.mkdir()
        unshare = ["unshare", "--mount", "--pid", "--net", "--uts", "--ipc", "--cgroup", "--kill-child"]
        self._process = subprocess.Popen(
            [*unshare, "sh", "-ec", BOOT, "boot", folder, name, TOOLCHAIN, ROOT],
            env={"PATH": PATH, "container": "other"},
            stdin=subprocess.DEVNULL,
            preexec_fn=lambda: (self._cgroup / "cgroup.procs").write_text("0"),
        )

    def wait_until_up(self):
        def has_systemd():
            assert self._process.poll() is None, "the machine did not boot"
            children = Path(f"/proc/{self._process.pid}/task/{self._process.pid}/children").read_text()
            self.pid = int(children or 0)
            return self.pid and Path(f"/proc/{self.pid}/comm").read_text() == "systemd\n"

        wait_for(has_systemd)
        wait_for(lambda: self.succeeds("systemctl is-active basic.target"))
        hosts = {"localhost": "127.0.0.1"} | ADDRESSES
        self.write("/etc/hosts", "".join(f"{address} {name}\n" for name, address in hosts.items()))
        self.write(f"/etc/sudoers.d/{USER}", f"{USER} ALL=(ALL) NOPASSWD: ALL\n")
        self.run(f"useradd --create-home {USER}")

    def halt(self):
        def has_gone():
            return "populated 0" in (self._cgroup / "cgroup.events").read_text()

        self._process.send_signal(signal.SIGKILL)
        self._process.wait()
        wait_for(has_gone)
        for folder, _, _ in self._cgroup.walk(top_down=False):
            folder.rmdir()

    def path(self, inside):
        return Path(f"/proc/{self.pid}/root{inside}")

    def write(self, inside, text):
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).write_text(text)

    def attempt(self, script, user="root"):
        login = ["setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups", "--reset-env"]
        command = ["nsenter", "--all", f"--target={self.pid}", *login, "bash", "-ec", f"cd; {script}"]
        return subprocess.run(
            command, env={"PATH": PATH}, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
        )

    def succeeds(self, script):
        return self.attempt(script).returncode == 0

    def run(self, script, user="root"):
        """What a shell script prints. It must succeed."""
        done = self.attempt(script, user)
        assert done.returncode == 0, done.stdout + done.stderr + self.attempt("journalctl -n 30").stdout
        return done.stdout.strip()

    def ask(self, command):
        """The JSON of a gpumem command."""
        return json.loads(self.run(f"/opt/gpumem/bin/gpumem-admin {command} --json"))

    def wait_until_serving(self):
        wait_for(lambda: self.succeeds("/opt/gpumem/bin/gpumem-admin hosts"))

    def install(self, deb):
        shutil.copy(deb, self.path("/tmp/gpumem.deb"))
        self.run("dpkg --install /tmp/gpumem.deb")
        self.wait_until_serving()

    def fit_gpu(self, **traits):
        """Installs the simulated driver where the real one would be, with one GPU; or changes that GPU."""
        self.write("/etc/sim.json", json.dumps({"gpus": [{"uuid": uuid(int(self.name[-2:]))} | traits]}))
        for library in (BUILD / "sim").glob("*.so*"):
            if not (target := self.path(f"/usr/lib/{library.name}")).exists():
                shutil.copy(library, target, follow_symlinks=False)
        drop_in = "[Service]\nEnvironment=GPUMEM_SIM=/etc/sim.json\n"
        self.write("/etc/systemd/system/gpumem.service.d/sim.conf", drop_in)


@contextmanager
def lab(folder, *names):
    """Running machines with these names of ADDRESSES, on one switch."""
    machines = []
    try:
        machines.extend(Machine(folder / name, name) for name in names)
        for machine in machines:
            machine.wait_until_up()
        switch = machines[0]
        switch.run("ip link add eth0 type bridge")
        for machine in machines[1:]:
            cable = f"ip link add {machine.name} up master eth0 type veth peer name eth0 netns {machine.pid}"
            subprocess.run(["nsenter", "--net", f"--target={switch.pid}", *cable.split()], check=True)
        for machine in machines:
            machine.run(f"ip address add {ADDRESSES[machine.name]}/24 dev eth0; ip link set eth0 up")
        yield machines
    finally:
        for machine in machines:
            machine.halt()


def documented(heading):
    """The lines of each block of code under this heading of docs/deploy.md."""
    section = (ROOT / "docs/deploy.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    return [block.splitlines()[1:] for block in section.split("```")[1::2]]
