#!/bin/bash
# Packs build/exeat as a .deb, and puts a clean Debian 12 root and a kernel in .cache/package.
# The tests have no network, so apt's cache in that root holds whatever they will install.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=tools/setup.sh
source tools/setup.sh

readonly cache=$PWD/.cache/package
readonly companions='bash-completion curl fish man-db systemd zsh'

build_deb
deb=$(echo build/exeat_*.deb)

if [[ ! -d $cache/kernel ]]; then
  unpack_packages "$cache/kernel" \
    "$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/^ *Depends: //p')"
fi

wanted="$companions $(dpkg-deb --field "$deb" Depends)"
[[ -f $cache/wanted && $(<"$cache/wanted") == "$wanted" ]] && exit

say "making a clean Debian 12 root"
rm -f "$cache/wanted"
as_root mmdebstrap --quiet --variant=apt --format=tar --dpkgopt=force-unsafe-io \
  --skip=cleanup/apt/lists --skip=cleanup/apt/cache \
  --customize-hook="upload $deb /tmp/exeat.deb" \
  --customize-hook="chroot \"\$1\" apt-get -qq --download-only --no-install-recommends \
    install /tmp/exeat.deb $companions" \
  bookworm - >"$cache/root.tar"
printf '%s\n' "$wanted" >"$cache/wanted"
