"""etcd and kube-apiserver on loopback. There is no node, so no pod runs."""

import secrets
import ssl
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import httpx
import yaml

from deploy.local.process import HOST, Process, accepts, free_port
from tests.deploy.programs import CACHE, program, run
from tests.serving import until

_DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_CUSTOM = ("rayservices", "scaledobjects", "triggerauthentications", "podmonitors", "prometheusrules")


class ControlPlane:
    def __init__(self, http, kubeconfig):
        self.http = http
        self._kubeconfig = kubeconfig

    def helm(self, *arguments):
        return run("helm", *arguments, env={"KUBECONFIG": str(self._kubeconfig), "HOME": str(self._kubeconfig.parent)})

    def create(self, path, body, **parameters):
        response = self.http.post(path, json=body, params={"fieldValidation": "Strict"} | parameters)
        assert response.is_success, response.json()["message"]
        return response.json()

    def items(self, path):
        return self.http.get(path).raise_for_status().json()["items"]

    def restricted_namespace(self, name):
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        self.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        return name

    def admit(self, namespace, pod):
        """Pod Security judges pods, and only warns of the workloads that hold them."""
        account = {"metadata": {"name": pod["spec"].get("serviceAccountName", "default")}}
        self.http.post(f"/api/v1/namespaces/{namespace}/serviceaccounts", json=account)
        metadata = pod["metadata"] | {"name": "pod", "namespace": namespace}
        self.create(f"/api/v1/namespaces/{namespace}/pods", pod | {"metadata": metadata}, dryRun="All")

    @contextmanager
    def finishing_jobs(self, namespace):
        """Stands in for the job controller, so that Helm gets past a hook. Yields the jobs that it has seen."""
        path, finished, leaving = f"/apis/batch/v1/namespaces/{namespace}/jobs", [], threading.Event()

        def finish():
            while not leaving.wait(0.1):
                for job in self.items(path):
                    if not job["status"]:
                        finished.append(job)
                        self.http.put(f"{path}/{job['metadata']['name']}/status", json=job | {"status": _success()})

        thread = threading.Thread(target=finish)
        thread.start()
        try:
            yield finished
        finally:
            leaving.set()
            thread.join()


def _success():
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    conditions = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
    return {"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions}


@contextmanager
def control_plane(folder):
    token, port, etcd_port = secrets.token_hex(16), free_port(), free_port()
    url, authority = f"https://{HOST}:{port}", folder / "apiserver.crt"
    with ExitStack() as stack:
        for process in (_etcd(folder, etcd_port), _apiserver(folder, port, etcd_port, token)):
            stack.callback(process.kill)
            process.start().wait()
        options = {"verify": ssl.create_default_context(cafile=authority), "trust_env": False, "timeout": 120}
        http = stack.enter_context(httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, **options))
        until(lambda: http.get("/readyz").is_success, 240)
        config = {
            "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(authority)}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(yaml.safe_dump(config))
        plane = ControlPlane(http, folder / "kubeconfig")
        for name in _CUSTOM:
            [path] = (CACHE / "crds").glob(f"*_{name}.yaml")
            plane.create(_DEFINITIONS, yaml.load(path.read_text(), yaml.CSafeLoader))
        until(lambda: all(item["status"]["acceptedNames"]["kind"] for item in plane.items(_DEFINITIONS)))
        yield plane


def _etcd(folder, port):
    client, peer = f"http://{HOST}:{port}", f"http://{HOST}:{free_port()}"
    command = [
        program("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={client}",
        f"--advertise-client-urls={client}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]
    return Process(command, folder / "etcd.log", lambda: accepts(port))


def _apiserver(folder, port, etcd_port, token):
    key, tokens = folder / "accounts.key", folder / "tokens.csv"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    tokens.write_text(f"{token},test,test,system:masters\n")
    command = [
        program("kube-apiserver"),
        f"--etcd-servers=http://{HOST}:{etcd_port}",
        f"--bind-address={HOST}",
        f"--advertise-address={HOST}",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={folder}",
        f"--token-auth-file={tokens}",
        "--authorization-mode=RBAC",
        f"--service-account-issuer=https://{HOST}:{port}",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=192.0.2.0/24",
    ]
    return Process(command, folder / "apiserver.log", lambda: accepts(port))
