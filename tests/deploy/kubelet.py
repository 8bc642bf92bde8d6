"""Turns a pod that the API server has admitted into containers, as a node would."""

import base64
import os
from collections.abc import Iterator
from pathlib import Path

from rig.namespaces import Namespace
from tests.deploy import image
from tests.deploy.api_server import ApiServer
from tests.deploy.chart import IMAGE, Object
from tests.deploy.containers import Mount, Spec, capabilities


class Pod:
    def __init__(self, api: ApiServer, pod: Object, network: Namespace, folder: Path) -> None:
        self._api, self._pod, self._network = api, pod, network
        self._folder: Path = folder / pod["metadata"]["uid"]
        spec = pod["spec"]
        self._group = spec["securityContext"].get("fsGroup")
        every = spec.get("initContainers", []) + spec["containers"]
        # In the order in which they start.
        self.containers = {each["name"]: each for each in every}
        image.lay_out(self._folder / "image")
        for volume in spec["volumes"]:
            self._make(volume)
        self.apply_fs_group()

    def spec(self, name: str) -> Spec:
        container = self.containers[name]
        context = container["securityContext"]
        listed = context.get("capabilities", {})
        mounts = [
            Mount(self.volume(each["name"]), each["mountPath"], each.get("readOnly", False))
            for each in container["volumeMounts"]
        ]
        env: dict[str, str] = {}
        if container["image"].startswith(IMAGE):
            mounts.append(Mount(self._folder / "image", "/usr/local", True))
            env |= image.ENVIRONMENT
        for source in container.get("envFrom", []):
            env |= self._data("configmaps", source["configMapRef"]["name"])
        return Spec(
            network=self._network,
            user=context["runAsUser"],
            groups=[context["runAsGroup"], *filter(None, [self._group])],
            capabilities=capabilities(listed.get("drop", []), listed.get("add", [])),
            read_only=context.get("readOnlyRootFilesystem", False),
            mounts=mounts,
            env=env | {each["name"]: each["value"] for each in container.get("env", [])},
            entrypoint=container["command"],
        )

    def volume(self, name: str) -> Path:
        return self._folder / "volumes" / name

    def apply_fs_group(self) -> None:
        """Some storage drivers do this at every mount, whatever fsGroupChangePolicy says."""
        for path in (self._folder / "volumes").rglob("*") if self._group else []:
            if not path.is_symlink():
                os.chown(path, -1, self._group)
                more = 0o2770 if path.is_dir() else 0o040 if "..data" in path.parts else 0o660
                path.chmod(path.stat().st_mode | more)

    def _make(self, volume: Object) -> None:
        folder = self.volume(volume["name"])
        folder.mkdir(parents=True)
        if "emptyDir" in volume:
            folder.chmod(0o777)
        elif "persistentVolumeClaim" not in volume:
            settings = volume.get("projected") or volume["configMap"]
            for source in settings.get("sources", [volume]):
                for name, text in self._files(source):
                    file = folder / "..data" / name
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_text(text)
                    file.chmod(settings["defaultMode"])
            # A program finds links there, and not files.
            for entry in (folder / "..data").iterdir():
                (folder / entry.name).symlink_to(f"..data/{entry.name}")

    def _files(self, source: Object) -> Iterator[tuple[str, str]]:
        if token := source.get("serviceAccountToken"):
            terms = token.get("audience"), token["expirationSeconds"]
            yield token["path"], self._api.token(self._pod, *terms)
            return
        if listed := source.get("secret"):
            encoded = self._data("secrets", listed["name"])
            data = {key: base64.b64decode(value).decode() for key, value in encoded.items()}
        else:
            listed = source["configMap"]
            data = self._data("configmaps", listed["name"])
        for item in listed.get("items") or [{"key": key, "path": key} for key in data]:
            yield item["path"], data[item["key"]]

    def _data(self, resource: str, name: str) -> dict[str, str]:
        namespace = self._pod["metadata"]["namespace"]
        return dict(self._api.get(f"/api/v1/namespaces/{namespace}/{resource}/{name}")["data"])
