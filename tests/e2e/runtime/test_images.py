"""Importing images, and what is put into them."""

import json
import os
import re
import subprocess

import pytest

from harness import oci
from harness.lab import ORIGIN_CA
from harness.launch import GUEST_PATIENCE

SHOW = "read word </note; echo $word $FROM_IMAGE /gone*"


@pytest.fixture
def digest(lab, own_cache):
    """Of the layout `layout`, whose second layer changes one file and deletes another."""
    first = oci.layer(oci.shell_files() | {"note": b"old\n", "gone.txt": b""})
    second = oci.layer({"note": b"new\n", ".wh.gone.txt": b""})
    return oci.write_layout(lab.folder / "layout", first, second)


def imported(lab, *arguments, **options):
    done = lab.exeat.run("image", "import", *arguments, "--json", timeout=GUEST_PATIENCE, **options)
    return json.loads(done.stdout)["digest"]


def test_a_layout_is_named_by_its_digest_and_runs(lab, create, digest, isolation):
    assert imported(lab, "layout", "--name", "tiny") == digest
    box = create("--image", "tiny", "--isolation", isolation)
    assert box.sh(SHOW) == "new yes /gone*"
    assert box.record("sandbox", action="launched")["image"] == digest
    assert "BEGIN CERTIFICATE" in box.sh("while read line; do echo $line; done <$SSL_CERT_FILE")


def test_an_archive_of_docker_save(lab, create, digest):
    save = ["skopeo", "copy", "--quiet", "oci:layout", "docker-archive:saved.tar:tiny:1"]
    subprocess.run(save, cwd=lab.folder, check=True)
    own = imported(lab, "saved.tar")
    assert create("--image", own, "--isolation", "process").sh(SHOW) == "new yes /gone*"
    assert ["saved.tar"] in [image["names"] for image in lab.exeat.json("image", "list")]


def test_a_registry(lab, digest):
    registry = lab.origin("localhost")
    for blob in (lab.folder / "layout/blobs/sha256").iterdir():
        is_manifest = digest.endswith(blob.name)
        path = "manifests/1" if is_manifest else f"blobs/sha256:{blob.name}"
        kind = {"content-type": f"{oci.MEDIA}.manifest.v1+json"} if is_manifest else {}
        registry.route(f"/v2/team/tiny/{path}")(
            lambda exchange, blob=blob, kind=kind: exchange.respond(blob.read_bytes(), headers=kind)
        )
    source = f"localhost:{registry.port}/team/tiny:1"
    assert "certificate" in lab.exeat.run("image", "import", source, status=1).stderr

    (lab.folder / "roots.pem").write_text(ORIGIN_CA.certificate_pem)
    assert imported(lab, source, env={"SSL_CERT_FILE": str(lab.folder / "roots.pem")}) == digest
    lab.exeat.run("image", "rm", source)
    assert [image["names"] for image in lab.exeat.json("image", "list")] == [["default"]]


def test_a_broken_source_leaves_nothing(lab, own_cache, digest):
    before = sorted(own_cache.rglob("*"))
    largest = max((lab.folder / "layout/blobs/sha256").iterdir(), key=os.path.getsize)
    largest.write_bytes(largest.read_bytes()[::-1])
    oci.write_layout(lab.folder / "arm", oci.layer({"a": b""}), architecture="arm64")
    oci.write_layout(lab.folder / "junk", b"no tar" * 999)
    (lab.folder / "cut.tar").write_bytes(oci.layer({"manifest.json": b"[" * 9999})[:700])

    for source in ("layout", "arm", "junk", "cut.tar", "./absent"):
        errors = lab.exeat.run("image", "import", source, status=1).stderr
        assert "check the" in errors.splitlines()[-1]
        assert sorted(own_cache.rglob("*")) == before


def test_a_layer_cannot_write_outside_its_image(lab, own_cache):
    target = lab.folder / "escaped"
    files = {f"{'../' * 12}{target}": b"x", str(target): b"x"}
    oci.write_layout(lab.folder / "hostile", oci.layer(files))
    lab.exeat.run("image", "import", "hostile", status=None)
    assert not target.exists()


def test_a_broken_image_gives_one_line(lab, create, own_cache, digest, isolation):
    imported(lab, "layout")
    root = own_cache / "images" / digest.removeprefix("sha256:") / "root.erofs"
    root.chmod(0o644)
    options = ("sandbox", "create", "--image", digest, "--isolation", isolation)
    with root.open("r+b") as file:
        file.seek(1024 + 12)  # The size of a block.
        file.write(b"\xff")
    (line,) = lab.exeat.run(*options, status=1, timeout=GUEST_PATIENCE).stderr.splitlines()
    assert "image" in line
    os.truncate(root, 5000)
    assert "the sandbox image is broken" in lab.exeat.run(*options, status=1).stderr
    assert not lab.exeat.records("sandbox") and not list(own_cache.glob("**/.draft"))


def test_the_default_image_has_an_agents_tools_and_they_trust_the_gateway(lab, create, isolation):
    lab.origin("api.test")
    lab.serve()
    box = create("--isolation", isolation, "--allow", "api.test")
    node = "fetch('https://api.test/').then(r => r.text()).then(console.log)"
    python = "import urllib.request as u; print(u.urlopen('https://api.test/').read().decode())"
    assert box.sh(f'node --no-warnings -e "{node}"; python3 -c "{python}"') == "ok\nok"
    box.sh("git --version && which npm pip && ls -l / >/dev/null")

    lab.exeat.run("sandbox", "cp", f"{box.id}:/root/.pki/nssdb", "nss")
    listed = subprocess.check_output(["certutil", "-L", "-d", f"sql:{lab.folder}/nss"], text=True)
    assert re.search(r"exeat \w+ +C,,", listed)
