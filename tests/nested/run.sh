#!/bin/bash
# Runs pytest on KVM, whether or not this machine has it: QEMU's emulator offers AMD's nested paging,
# so a guest of ours has a real /dev/kvm. That guest has no network, and sees this machine's files
# read-only, under an overlay in its memory.
#
# usage: [EXEAT_MONITOR=firecracker] tests/nested/run.sh PYTEST_ARG...
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/setup.sh
source tools/setup.sh

readonly cache=$PWD/.cache/nested
readonly modules=(virtio_pci 9pnet_virtio 9p overlay kvm_amd tun nft_tproxy nft_reject_inet)
readonly most_seconds=1500
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT

fetch_kernel() {
  [[ -d $cache ]] && return
  unpack_packages "$cache" busybox-static \
    "$(apt-cache depends linux-image-amd64 | sed -n 's/^ *Depends: //p')"
}

# What the guest's root runs.
write_job() {
  printf 'cd %q &&' "$PWD"
  printf ' %q' env --ignore-environment "PATH=$PATH" "HOME=$HOME" \
    "XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}" \
    EXEAT_ACCELERATOR=kvm "EXEAT_MONITOR=${EXEAT_MONITOR:-qemu}" \
    EXEAT_TEST_ISOLATIONS=vm EXEAT_TEST_SLOWDOWN=5 \
    .venv/bin/python -B -m pytest -p no:cacheprovider -o timeout=0 --verbose --color=no "$@"
  # shellcheck disable=SC2016
  echo '; echo "pytest exited with $?"; echo o >/proc/sysrq-trigger; /bin/sleep 60'
}

make_initramfs() {
  local version module
  version=$(ls "$cache/lib/modules")
  [[ -f $cache/lib/modules/$version/modules.dep ]] || /sbin/depmod --basedir "$cache" "$version"
  mkdir "$work/root"
  for module in $(/sbin/modprobe --dirname "$cache" --set-version "$version" --show-depends --all \
    "${modules[@]}" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
    cp "$module" "$work/root"
    basename "$module" >>"$work/root/modules"
  done
  cp "$cache/bin/busybox" "$work/root"
  install tests/nested/init.sh "$work/root/init"
  write_job "$@" >"$work/root/job"
  (cd "$work/root" && find . | ./busybox cpio -o -H newc 2>/dev/null) >"$work/initramfs"
}

fetch_kernel
make_initramfs "$@"
# With `-cpu max` the guest would lack some of what Firecracker asks for.
timeout --foreground "$most_seconds" qemu-system-x86_64 -accel tcg -cpu EPYC,+svm,+npt -m 4096 \
  -nodefaults -no-user-config -no-reboot -display none -serial stdio \
  -kernel "$cache"/boot/vmlinuz-* -initrd "$work/initramfs" \
  -append 'console=ttyS0 quiet loglevel=1 panic=-1 mitigations=off' \
  -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
  </dev/null 2> >(grep -v "TCG doesn't support" >&2) | tee "$work/console"
grep -q '^pytest exited with 0' "$work/console" || die "the tests on KVM failed"
