"""The peer of `bench sandboxes`: exeat's guest under QEMU alone, with no gateway or confinement."""

import json
import socket
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.system import ROOT, BenchError, expect, program, run

AGENT = ROOT / "build/sandbox-launcher/guest/exeat-agent"
AGENT_ADDRESS = ("192.0.2.2", 15002)
ARGUMENT, FOLDER, START, STARTED, EXIT = 10, 12, 15, 30, 35
GUEST_MAC = "02:00:c0:00:02:02"
LINKS = f"""tuntap add tap0 mode tap vnet_hdr
link set tap0 address 02:00:c0:00:02:01 up
address add 192.0.2.1/30 dev tap0
neighbour add 192.0.2.2 lladdr {GUEST_MAC} dev tap0
"""
KERNEL_OPTIONS = (
    "console=ttyS0 quiet loglevel=1 panic=-1 reboot=t tsc=reliable no_timer_check "
    "cryptomgr.notests random.trust_cpu=on exeat_isolation=vm exeat_processes=1024"
)


def frame(kind: int, payload: bytes = b"") -> bytes:
    return struct.pack("<BI", kind, len(payload)) + payload


def run_true() -> None:
    with socket.create_connection(AGENT_ADDRESS, 60) as agent, agent.makefile("rb") as answers:
        agent.sendall(frame(ARGUMENT, b"/bin/true") + frame(FOLDER, b"/") + frame(START))
        wanted = frame(STARTED) + frame(EXIT, b"0")
        expect("the agent's answer", answers.read(len(wanted)), wanted)


def cpio(files: dict[str, bytes]) -> bytes:
    archive = b""
    for name, data in (files | {"TRAILER!!!": b""}).items():
        fields = (0, 0o100755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0)
        head = "070701" + "".join(f"{field:08x}" for field in fields) + name + "\0"
        for part in (head.encode(), data):
            archive += part + bytes(-len(part) % 4)
    return archive


class BareQemu:
    """Each method gives the seconds from starting QEMU until `true` has run and QEMU has gone."""

    def __init__(self, folder: Path, image: Path, boot_snapshot: Path, uses_kvm: bool) -> None:
        self._folder, self._image, self._saved, self._uses_kvm = (
            folder,
            image,
            boot_snapshot,
            uses_kvm,
        )
        run([program("ip"), "-batch", "-"], stdin=LINKS)
        self._copy("memory")
        modules = {path.name: path.read_bytes() for path in image.glob("*.ko")}
        (folder / "initramfs").write_bytes(cpio(modules | {"init": AGENT.read_bytes()}))

    def restore(self) -> float:
        self._copy("disk")
        ours, theirs = socket.socketpair()
        options = ["-incoming", "defer", "-chardev", f"socket,id=control,fd={theirs.fileno()}"]
        options += ["-mon", "control,mode=control"]
        memory = f"memory-backend-file,mem-path={self._folder}/memory,share=off"
        with ours, theirs, ours.makefile("r") as lines, (self._saved / "state").open() as state:

            def execute(command: str, until: str = '"return"', **arguments: Any) -> None:
                ours.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
                while until not in (line := lines.readline()):
                    if not line or '"error"' in line:
                        raise BenchError(f"QEMU refuses {command}: {line}")

            began = time.perf_counter()
            with self._started(memory, options, theirs.fileno(), state.fileno()):
                theirs.close()
                execute("qmp_capabilities")
                wanted = [{"capability": c, "state": True} for c in ("x-ignore-shared", "events")]
                execute("migrate-set-capabilities", capabilities=wanted)
                execute("migrate-incoming", until='"completed"', uri=f"fd:{state.fileno()}")
                execute("cont")
                run_true()
        return time.perf_counter() - began

    def boot(self) -> float:
        self._copy("disk")
        run([program("mke2fs"), "-qF", "-t", "ext4", "-O", "^has_journal", self._folder / "disk"])
        megahertz = Path("/proc/cpuinfo").read_text().partition("cpu MHz")[2].split()[1]
        rate = "" if self._uses_kvm else f" tsc_early_khz={float(megahertz) * 1000:.0f} norandmaps"
        options = ["-kernel", f"{self._image}/vmlinux", "-initrd", f"{self._folder}/initramfs"]
        began = time.perf_counter()
        with self._started(
            "memory-backend-ram", [*options, "-append", KERNEL_OPTIONS + rate]
        ) as qemu:
            if not any(b"exeat-agent: ready" in line for line in qemu.stdout or ()):
                raise BenchError("the bare guest did not boot")
            run_true()
        return time.perf_counter() - began

    def _copy(self, name: str) -> None:
        copy = ["cp", "--sparse=always", "--no-preserve=mode"]
        run([*copy, self._saved / name, self._folder / name])

    @contextmanager
    def _started(
        self, memory: str, more: list[str], *fds: int
    ) -> Iterator[subprocess.Popen[bytes]]:
        size = (self._saved / "memory").stat().st_size
        options = f"""
            -machine microvm,memory-backend=ram -object {memory},id=ram,size={size} -m {size}B
            {"-accel kvm -cpu host" if self._uses_kvm else "-accel tcg -cpu max"}
            -nodefaults -no-user-config -no-reboot -display none -serial stdio
            -global virtio-mmio.force-legacy=false
            -drive id=root,file={self._image}/root.erofs,format=raw,if=none,readonly=on
            -device virtio-blk-device,drive=root
            -drive id=disk,file={self._folder}/disk,format=raw,if=none,cache=unsafe
            -device virtio-blk-device,drive=disk
            -netdev tap,id=cable,ifname=tap0,script=no,downscript=no
            -device virtio-net-device,netdev=cable,mac={GUEST_MAC}"""
        command = [program("qemu-system-x86_64"), *options.split(), *more]
        pipes: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, pass_fds=fds, **pipes) as qemu:
            try:
                yield qemu
            finally:
                qemu.kill()
