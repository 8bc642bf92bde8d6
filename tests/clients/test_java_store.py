"""The keystore that exeat writes into an image, as Java itself reads it."""

import subprocess

from harness import oci
from harness.box import Box
from harness.lab import Lab


def test_java_finds_the_ca_beside_the_public_roots():
    with Lab() as lab:
        lab.exeat.env["XDG_CACHE_HOME"] = str(lab.folder / "cache")
        lab.serve()
        oci.write_layout(lab.folder / "jdk", oci.layer(oci.shell_files() | {oci.JAVA_STORE: b""}))
        lab.exeat.run("image", "import", "jdk")
        box = Box(lab.exeat, "--image", "jdk", "--isolation", "process")
        lab.exeat.run("sandbox", "cp", f"{box.id}:/{oci.JAVA_STORE}", ".")
        box.close()

        command = ["keytool", "-list", "-rfc", "-storepass", "changeit", "-keystore", "cacerts"]
        listed = subprocess.check_output(command, cwd=lab.folder, text=True)
        assert "".join(lab.exeat.run("ca").stdout.split()) in "".join(listed.split())
        assert listed.count("trustedCertEntry") > 100
