"""Small OCI images, made of this machine's shell."""

import gzip
import hashlib
import io
import json
import re
import subprocess
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

MEDIA = "application/vnd.oci.image"
JAVA_STORE = "opt/jdk/lib/security/cacerts"


def shell_files() -> dict[str, bytes]:
    libraries = re.findall(r"/\S+", subprocess.check_output(["ldd", "/bin/sh"], text=True))
    return {path[1:]: Path(path).read_bytes() for path in ("/bin/sh", *libraries)}


def layer(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            tar.addfile(member, io.BytesIO(data))
    return archive.getvalue()


def write_layout(folder: Path, *layers: bytes, architecture: str = "amd64") -> str:
    """Gives the digest of the manifest."""

    def blob(kind: str, data: bytes) -> dict[str, Any]:
        digest = hashlib.sha256(data).hexdigest()
        (folder / "blobs/sha256" / digest).write_bytes(data)
        return {"mediaType": f"{MEDIA}.{kind}", "digest": f"sha256:{digest}", "size": len(data)}

    (folder / "blobs/sha256").mkdir(parents=True)
    blobs = [blob("layer.v1.tar+gzip", gzip.compress(each)) for each in layers]
    unpacked = [f"sha256:{hashlib.sha256(each).hexdigest()}" for each in layers]
    config = {
        "os": "linux",
        "architecture": architecture,
        "config": {"Env": ["PATH=/bin", "FROM_IMAGE=yes"]},
        "rootfs": {"type": "layers", "diff_ids": unpacked},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{MEDIA}.manifest.v1+json",
        "config": blob("config.v1+json", json.dumps(config).encode()),
        "layers": blobs,
    }
    entry = blob("manifest.v1+json", json.dumps(manifest).encode())
    (folder / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [entry]}))
    (folder / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')
    return str(entry["digest"])
