#!/bin/bash
# Builds exeat in a Debian 13 root as a user would, runs the unit tests there, and makes the .deb.
# The root stays in .cache/debian13, so a second run compiles only what has changed. Needs root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

readonly root=$PWD/.cache/debian13

if [[ ! -d $root ]]; then
  rm -rf "$root.draft"
  mkdir -p .cache
  # The unit tests read the system's roots.
  mmdebstrap --variant=apt --include=ca-certificates trixie "$root.draft"
  mv "$root.draft" "$root"
fi

mkdir -p "$root/src"
find "$root/src" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
tar --create --anchored --exclude='./.*' --exclude=./build --exclude='./build-*' \
  --exclude=./node_modules . | tar --extract --directory "$root/src"

# shellcheck disable=SC2016  # The shell in the root expands it.
unshare --pid --fork --kill-child --mount-proc --root "$root" --wd /src \
  env --ignore-environment PATH=/usr/sbin:/usr/bin HOME=/root ${http_proxy:+"http_proxy=$http_proxy"} \
  bash -euo pipefail -c '
    ./dev build
    cmake --build --preset release --target unit_tests
    ctest --preset release --parallel "$(nproc)"
    ./dev package'
echo "The package for Debian 13 is in $root/src/build"
