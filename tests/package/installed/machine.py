"""An emulated machine with no network, which boots a root's own systemd."""

import contextlib
import shlex
import subprocess
from collections.abc import Iterator

from harness.launch import read_until
from installed.root import CACHE, DebianRoot, output_of

# A shell on the second serial port. The first is the console.
SHELL_UNIT = """
[Unit]
After=multi-user.target
[Service]
Environment=HOME=/root
ExecStart=/bin/sh -c 'exec </dev/ttyS1 >/dev/ttyS1; stty raw -echo; echo @ready; cat | bash | cat'
"""


class Machine:
    def __init__(self, qemu: subprocess.Popen[bytes]) -> None:
        assert qemu.stdin and qemu.stdout
        self._input, self._output = qemu.stdin, qemu.stdout.fileno()
        read_until(self._output, b"@ready\n")

    def sh(self, script: str, status: int = 0) -> str:
        """Runs it as root, and returns both streams."""
        line = f"bash -ec {shlex.quote(script)} </dev/null 2>&1; echo @status $? @done\n"
        self._input.write(line.encode())
        said = read_until(self._output, b" @done\n").decode(errors="replace")
        output, _, ending = said.rpartition("@status ")
        assert int(ending.split()[0]) == status, f"{script}: {said}"
        return output.strip()

    def wait_until(self, condition: str) -> None:
        self.sh(f"timeout 60 bash -c {shlex.quote(f'until {condition}; do sleep 0.3; done')}")


@contextlib.contextmanager
def booted(root: DebianRoot) -> Iterator[Machine]:
    """It is the machine's first boot, on a copy of the root."""
    (root.path / "etc/systemd/system/test-shell.service").write_text(SHELL_UNIT)
    (root.path / "etc/machine-id").unlink()
    disk, console = root.path.with_name("disk"), root.path.with_name("console")
    output_of("mkfs.ext4", "-q", "-O", "^has_journal", "-d", root.path, disk, "1G")
    (kernel,) = CACHE.glob("kernel/boot/vmlinuz-*")
    # The cloud kernel has NVMe and ext4 built in, so it needs no initramfs.
    options = (
        "console=ttyS0 root=/dev/nvme0n1 rw quiet panic=-1 mitigations=off "
        "init=/lib/systemd/systemd systemd.firstboot=0 systemd.wants=test-shell.service "
        "systemd.mask=serial-getty@ttyS0.service systemd.mask=systemd-networkd-wait-online.service"
    )
    command = [
        *("qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-m", "1024"),
        *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"),
        *("-serial", f"file:{console}", "-serial", "stdio"),
        *("-drive", f"file={disk},format=raw,if=none,id=disk,cache=unsafe"),
        *("-device", "nvme,drive=disk,serial=root", "-kernel", str(kernel), "-append", options),
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as qemu:
        try:
            yield Machine(qemu)
        finally:
            qemu.kill()
            print(console.read_text(errors="replace"))
