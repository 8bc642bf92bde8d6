"""A real Kubernetes API server, with no node and no controller."""

import contextlib
import json
import secrets
import ssl
import subprocess
from pathlib import Path

import httpx

from harness import pki
from harness.waiting import PATIENCE, wait_until
from rig.networks import HOST
from tests.deploy.chart import Object, helm, pod_of
from tests.deploy.programs import program

NAME = "kubernetes.default.svc.cluster.local"
PORT = 6443
AUTHORITY = pki.authority("Test cluster")


class RefusedError(Exception):
    """The server refused an object. The text is its reason."""


class ApiServer:
    """It listens on every address of the test run's own network namespace."""

    def __init__(self, folder: Path, cleanup: contextlib.ExitStack) -> None:
        self._folder = folder
        self._cleanup = cleanup
        token = secrets.token_hex()
        identity = pki.leaf(NAME, AUTHORITY)
        accounts = pki.authority("Accounts")
        signer = self._write("accounts.pem", accounts.key_pem + accounts.certificate_pem)
        self._start("etcd", f"--data-dir={folder}/etcd", "--unsafe-no-fsync")
        self._server = self._start(
            "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            f"--secure-port={PORT}",
            f"--advertise-address={HOST}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=198.51.100.0/24",
            f"--tls-cert-file={self._write('server.crt', identity.certificate_pem)}",
            f"--tls-private-key-file={self._write('server.key', identity.key_pem)}",
            f"--token-auth-file={self._write('users.csv', f'{token},test,1,system:masters')}",
            "--authorization-mode=RBAC",
            f"--service-account-issuer=https://{NAME}",
            f"--service-account-key-file={signer}",
            f"--service-account-signing-key-file={signer}",
        )
        url = f"https://127.0.0.1:{PORT}"
        ca = self._write("ca.crt", AUTHORITY.certificate_pem)
        cluster = {"server": url, "tls-server-name": NAME, "certificate-authority": str(ca)}
        settings = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self._kubeconfig = self._write("kubeconfig", json.dumps(settings))
        trust = ssl.create_default_context(cafile=ca)
        trust.check_hostname = False
        self._client = cleanup.enter_context(
            httpx.Client(
                base_url=url,
                headers={"Authorization": f"Bearer {token}"},
                verify=trust,
                trust_env=False,
                timeout=PATIENCE,
            )
        )
        wait_until(self._is_ready, "the API server", 3 * PATIENCE)

    def create(self, new: Object, *, dry_run: bool = False) -> Object:
        """An unknown field is an error, and so is a warning."""
        version, namespace = new["apiVersion"], new["metadata"].get("namespace")
        path = f"/apis/{version}" if "/" in version else f"/api/{version}"
        (resource,) = (
            each["name"]
            for each in self.get(path)["resources"]
            if each["kind"] == new["kind"] and "/" not in each["name"]
        )
        path += f"/namespaces/{namespace}/{resource}" if namespace else f"/{resource}"
        return self._post(path + "?fieldValidation=Strict" + "&dryRun=All" * dry_run, new)

    def add(self, kind: str, namespace: str, name: str, **members: object) -> Object:
        metadata = {"name": name, "namespace": namespace}
        return self.create({"apiVersion": "v1", "kind": kind, "metadata": metadata, **members})

    def add_namespace(self, name: str, pod_security: str) -> None:
        metadata = {"name": name, "labels": {"pod-security.kubernetes.io/enforce": pod_security}}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        self.add("ConfigMap", name, "kube-root-ca.crt", data={"ca.crt": AUTHORITY.certificate_pem})

    def get(self, path: str) -> Object:
        return dict(self._client.get(path).raise_for_status().json())

    def token(self, pod: Object, audience: str | None, seconds: int) -> str:
        namespace, account = pod["metadata"]["namespace"], pod["spec"]["serviceAccountName"]
        request = {
            "audiences": [audience] if audience else [],
            "expirationSeconds": seconds,
            "boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": pod["metadata"]["name"]},
        }
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return str(self._post(path, {"spec": request})["status"]["token"])

    def install(self, namespace: str, examples: str, values: Object) -> Object:
        """Runs `helm install`, and creates and returns the first pod."""
        where = f"--kubeconfig={self._kubeconfig}", f"--namespace={namespace}"
        helm("install", *where, "live", examples=examples, values=values)
        stored = self.get(f"/apis/apps/v1/namespaces/{namespace}/statefulsets/live-exeat")
        return self.create(pod_of(stored))

    def _post(self, path: str, body: Object) -> Object:
        answer = self._client.post(path, json=body)
        if answer.is_error or "warning" in answer.headers:
            raise RefusedError(answer.headers.get("warning") or answer.json()["message"])
        return dict(answer.json())

    def _is_ready(self) -> bool:
        assert self._server.poll() is None, (self._folder / "kube-apiserver.log").read_text()
        with contextlib.suppress(httpx.TransportError):
            return self._client.get("/readyz").is_success
        return False

    def _write(self, name: str, text: str) -> Path:
        file = self._folder / name
        file.touch(0o600)
        file.write_text(text)
        return file

    def _start(self, name: str, *arguments: str) -> subprocess.Popen[bytes]:
        command = ["setpriv", "--pdeathsig=KILL", str(program(name)), *arguments]
        with (self._folder / f"{name}.log").open("w") as log:
            process = self._cleanup.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        self._cleanup.callback(process.kill)
        return process
