#!/bin/bash
# Makes an image. exeat carries this script inside itself and names the default image after its
# digest, so any change here makes the next run build a new one.
#
# usage: make_image.sh FOLDER debian PACKAGE,... [MODULE...]
#        make_image.sh FOLDER oci SOURCE
# Fills FOLDER with root.erofs, and with what exeat needs to know of it: digest, stores, and for an
# import config.json. With MODULEs it adds vmlinux, kernel.digest and each MODULE.ko.
set -euo pipefail

readonly draft=$1 kind=$2 source=$3
readonly modules=("${@:4}")
readonly tree=$draft/tree

readonly sources='deb http://deb.debian.org/debian bookworm main
deb http://deb.debian.org/debian bookworm-updates main
deb http://deb.debian.org/debian-security bookworm-security main'

# The kernel is unpacked, not installed: it needs no boot loader, initramfs tools or udev.
# mmdebstrap runs this, with the new root as $1; as a variable, it is not printed.
# shellcheck disable=SC2016
declare -rx FETCH_KERNEL='
  export APT_CONFIG=$MMDEBSTRAP_APT_CONFIG
  mkdir "$1/kernel" && cd "$1/kernel" &&
  package=$(apt-cache depends linux-image-cloud-amd64 | sed -n "s/^ *Depends: //p") &&
  apt-get -qq -o APT::Sandbox::User=root download "$package" &&
  dpkg --extract ./*.deb . && rm ./*.deb'

step() { echo "exeat: image step $1 of 3: $2" >&2; }

# The program $1 comes from the package $2.
require() {
  command -v "$1" >/dev/null && return
  echo "exeat: $1 is not installed; install the package $2" >&2
  exit 1
}

# How this machine's apt reaches a mirror.
host_apt_settings() {
  apt-config dump | grep -iE '^Acquire::(https?::|Check-Date|Check-Valid-Until|ForceIPv)' || true
}

install_packages() {
  local hooks=()
  ((${#modules[@]} == 0)) || hooks=(--customize-hook="eval \"\$FETCH_KERNEL\"")
  mkdir "$tree"
  # Through tar, so that the tree is the caller's own whichever way mmdebstrap acts as root.
  # It fails unless its own descriptors are below 10, so it does not get those of exeat.
  mmdebstrap --variant=apt --architectures=amd64 --include="$source" --format=tar \
    --aptopt="$(host_apt_settings)"$'\nAcquire::Retries "2";' \
    --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-include=/usr/share/doc/*/copyright' \
    "${hooks[@]}" bookworm - - <<<"$sources" 3<&- 4<&- 5<&- |
    tar --extract --directory="$tree" --preserve-permissions --no-same-owner --exclude='./dev/*'
  # mmdebstrap copied these from the host. The guest agent writes the sandbox's own.
  rm -f "$tree"/etc/{resolv.conf,hostname,apt/apt.conf.d/99mmdebstrap}
  # Without a kernel of its own, a sandbox has no user but root.
  echo 'APT::Sandbox::User "root";' >"$tree/etc/apt/apt.conf.d/10exeat"
}

# The number of $2 bytes at offset $1 of the file $3.
number_at() { od --address-radix=n --skip-bytes="$1" --read-bytes="$2" --format="u$2" "$3"; }

# An uncompressed kernel boots a second sooner. The offsets are those of the x86 boot protocol.
extract_kernel() {
  local packed=("$tree"/kernel/boot/vmlinuz-*) start length module
  start=$((($(number_at 0x1f1 1 "${packed[0]}") + 1) * 512 + $(number_at 0x248 4 "${packed[0]}")))
  length=$(($(number_at 0x24c 4 "${packed[0]}") - 4)) # The last four bytes are the unpacked size.
  dd if="${packed[0]}" bs=1M skip="$start" count="$length" iflag=skip_bytes,count_bytes status=none |
    lz4 --decompress --stdout >"$draft/vmlinux"
  for module in "${modules[@]}"; do
    cp "$(find "$tree/kernel" -name "$module.ko")" "$draft/$module.ko"
  done
  rm -r "$tree/kernel"
  digest_of "$draft/vmlinux" >"$draft/kernel.digest"
}

digest_of() { echo "sha256:$(sha256sum <"$1" | cut -d' ' -f1)"; }

fetch_layers() {
  local machine
  skopeo --override-os linux --override-arch amd64 copy --quiet "$source" "oci:$draft/oci:image"
  machine=$(skopeo inspect --format '{{.Os}}/{{.Architecture}}' "oci:$draft/oci:image")
  if [[ $machine != linux/amd64 ]]; then
    echo "exeat: the image is not for linux/amd64" >&2
    exit 1
  fi
  skopeo inspect --format '{{.Digest}}' "oci:$draft/oci:image" >"$draft/digest"
  skopeo inspect --config "oci:$draft/oci:image" >"$draft/config.json"
}

unpack_layers() {
  umoci raw unpack --rootless --image "$draft/oci:image" "$tree"
  chmod -R u+rwX "$tree"
  rm -r "$draft/oci"
}

pack_root() {
  (cd "$tree" && find . -type f \( -path '*/security/cacerts' -o -path '*/java/cacerts' \
    -o -path ./etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem -o -path ./etc/ssl/cert.pem \
    -o -path ./var/lib/ca-certificates/ca-bundle.pem \) -printf '/%P\n') >"$draft/stores"
  mkfs.erofs --quiet --all-root -x-1 "$draft/root.erofs" "$tree"
  rm -rf "$tree"
  [[ -e $draft/digest ]] || digest_of "$draft/root.erofs" >"$draft/digest"
}

require mkfs.erofs erofs-utils
trap 'exit 1' HUP INT PIPE TERM
umask 022

if [[ $kind == debian ]]; then
  require mmdebstrap mmdebstrap
  require lz4 lz4
  step 1 "downloading and installing Debian's packages"
  install_packages
  step 2 "tidying up"
  ((${#modules[@]} == 0)) || extract_kernel
else
  require skopeo skopeo
  require umoci umoci
  step 1 "fetching the layers"
  fetch_layers
  step 2 "unpacking them"
  unpack_layers
fi
step 3 "packing the root file system"
pack_root
chmod 444 "$draft"/*
sync "$draft"/*
