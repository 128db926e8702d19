"""deploy/kubernetes against a real kube-apiserver on loopback. Run by `./dev check kubernetes`.

No kubelet takes part and no image is built: the containers' commands run on throw-away machines.
"""

import json
import os
import re
import secrets
import shlex
import shutil
import socket
import subprocess
from contextlib import ExitStack

import pytest
from support.daemon import ROOT, wait_for
from support.machine import TOOLCHAIN, bundle, documented, lab, require

TOOLS = TOOLCHAIN / "kubernetes"
(COMMANDS,) = documented("Kubernetes")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs a command in a scratch folder, with kubectl aimed at a cluster that holds the manifests."""
    require()
    install = 'source scripts/toolchain.sh; install_toolchain tests/deploy/kubernetes.yml "$0"'
    subprocess.run(["bash", "-ec", install, TOOLS], cwd=ROOT, check=True)
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "deploy").symlink_to(ROOT / "deploy")
    env = {"PATH": f"{TOOLS}/bin:{os.environ['PATH']}", "HOME": str(folder)}

    def run(command, stdin=None, check=True):
        done = subprocess.run(
            command, shell=True, cwd=folder, env=env, input=stdin, capture_output=True, text=True
        )
        assert not check or (done.returncode == 0 and "Warning" not in done.stderr), done.stderr
        return done.stdout

    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, token = free_port(), secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    run(f"""set -e; openssl genrsa -out accounts.key
        kubectl config set-cluster own --server https://127.0.0.1:{port}
        kubectl config set-cluster own --certificate-authority tls/apiserver.crt
        kubectl config set-credentials own --token {token}
        kubectl config set-context own --cluster own --user own; kubectl config use-context own""")
    servers = [
        f"""etcd --listen-client-urls {store} --advertise-client-urls {store} --listen-peer-urls {peer}
            --initial-advertise-peer-urls {peer} --initial-cluster default={peer} --unsafe-no-fsync""",
        f"""kube-apiserver --etcd-servers {store} --bind-address 127.0.0.1 --advertise-address 127.0.0.1
            --secure-port {port} --cert-dir tls --token-auth-file tokens.csv --authorization-mode RBAC
            --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24
            --service-account-issuer own
            --service-account-key-file accounts.key --service-account-signing-key-file accounts.key""",
    ]
    with ExitStack() as stack:
        for server in servers:
            process = stack.enter_context(subprocess.Popen(server.split(), cwd=folder, env=env))
            stack.callback(process.kill)
        wait_for(lambda: run("sleep 1; kubectl get --raw /readyz", check=False) == "ok", timeout=300)
        run(COMMANDS[0])
        yield run


def pod_of(shell, workload):
    """The pod that a controller would make, as the server has filled it in."""
    spec = json.loads(shell(f"kubectl -n gpumem get {workload} -o json"))["spec"]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": spec["template"]["spec"]}
    for claim in (template["metadata"]["name"] for template in spec.get("volumeClaimTemplates", [])):
        pod["spec"]["volumes"].append({"name": claim, "persistentVolumeClaim": {"claimName": claim}})
    return pod


def test_the_pods_are_admitted_and_the_agent_claims_no_gpu(shell):
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "nvidia"}}
    shell("kubectl create -f -", json.dumps(runtime | {"handler": "nvidia"}))
    shell("""set -e; kubectl create namespace strict
        kubectl label namespace strict pod-security.kubernetes.io/enforce=restricted
        for space in gpumem strict; do kubectl -n $space create serviceaccount default; done""")
    hub, agent = pod_of(shell, "statefulset/gpumem-hub"), pod_of(shell, "daemonset/gpumem-agent")
    shell("kubectl -n strict create --dry-run=server -f -", json.dumps(hub))
    shell("kubectl -n gpumem create --dry-run=server -f -", json.dumps(agent))
    assert "PodSecurity" in shell(
        "kubectl -n strict create --dry-run=server -f - 2>&1", json.dumps(agent), False
    )
    assert "nvidia" not in json.dumps([container["resources"] for container in agent["spec"]["containers"]])


def command_line(machine, pod, container, words=None):
    """What the container runs, as its user and with its variables and the image's."""
    image = re.search(r"^ENV (.*)", (ROOT / "deploy/kubernetes/Containerfile").read_text(), re.MULTILINE)[1]
    variables = [f"{entry['name']}={entry.get('value', machine.name)}" for entry in container.get("env", [])]
    user = (pod["securityContext"] | container["securityContext"])["runAsUser"]
    words = words or shlex.join(container.get("command", ["gpumem"]) + container.get("args", []))
    return f"setpriv --reuid={user} --regid={user} --clear-groups env {image} {shlex.join(variables)} {words}"


def start_pod(shell, machine, pod):
    """Does a kubelet's part."""
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    (main,) = pod["containers"]
    for mount in main["volumeMounts"]:
        volume, path = volumes[mount["name"]], mount["mountPath"]
        machine.run(f"mkdir -p {path}")
        if "persistentVolumeClaim" in volume:
            machine.run(f"chgrp {pod['securityContext']['fsGroup']} {path}; chmod g+ws {path}")
        if "secret" in volume:
            secret = json.loads(
                shell(f"kubectl -n gpumem get secret {volume['secret']['secretName']} -o json")
            )
            for name, content in secret["data"].items():
                machine.run(f"base64 -d <<<{content} >{path}/{name}")
    for container in pod["initContainers"]:
        machine.run(command_line(machine, pod, container))
    machine.run(f"systemd-run {command_line(machine, pod, main)}")


def test_the_documented_commands_bring_the_agent_to_the_hub(shell, tmp_path):
    tarball = bundle(tmp_path, "-G", "TGZ") / "gpumem.tar.gz"
    hub_pod = pod_of(shell, "statefulset/gpumem-hub")["spec"]
    with lab(tmp_path, "hub.example", "lab-01") as (hub, node):
        node.fit_gpu()
        for machine in (hub, node):
            shutil.copy(tarball, machine.path("/root"))
            machine.run("tar -xzf gpumem.tar.gz -C /opt; sed -i 's/hub.example/& gpumem-hub/' /etc/hosts")

        def in_hub(words):
            return command_line(hub, hub_pod, hub_pod["containers"][0], words)

        for command in COMMANDS[1:]:
            if "rollout status" in command:
                start_pod(shell, hub, hub_pod)
                wait_for(lambda: hub.succeeds(in_hub("gpumem hosts")))
            elif executed := re.search(r"exec gpumem-hub-0 -- ([^>]*)(>.*)?", command):
                shell(f"cat {executed[2] or ''}", hub.run(in_hub(executed[1])))
            else:
                shell(command)
        start_pod(shell, node, pod_of(shell, "daemonset/gpumem-agent")["spec"])
        wait_for(lambda: "lab-01" in hub.run(in_hub("gpumem hosts")))
        job = json.loads(hub.run(in_hub("gpumem run --suite link --hosts lab-01 --json")))
        assert job["status"] == "succeeded" and job["runs"][0]["facts"]["gpu.model"] == "Simulated GPU"
