#!/bin/bash
# Puts the clients and servers that cannot simply be installed in .cache/clients.
# `./dev check clients` calls this.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=tools/setup.sh
source tools/setup.sh

here=$PWD/tests/clients
cache=$PWD/.cache/clients

# dependency PACKAGE PREFIX names a library whose name changes with its version.
dependency() { apt-cache depends "$1" | grep -oP "Depends: \K$2.*"; }

# The servers would start as services, and cargo-web would remove Debian's cargo or rustup.
install_debian() {
  local rust llvm
  rust=$(dependency libstd-rust-web-dev libstd-rust-web) ||
    die "apt knows no cargo-web; this needs Debian 12 and, as root: apt-get update"
  llvm=$(dependency "$rust" libllvm)
  unpack_packages "$cache/debian" postgresql-15 postgresql-client-15 nghttp2-server \
    openssh-server cargo-web rustc-web "$rust" "$llvm"
}

install_python() {
  /usr/bin/python3 -m venv --clear "$cache/python"
  pip_install "$cache/python/bin/python" --no-deps --requirement "$here/requirements.txt"
}

# Debian 12 has Node 18.
install_node() {
  install_from_conda "$cache/node" 'nodejs ==20.20.2'
  cp "$here"/package{,-lock}.json "$cache/node"
  PATH=$cache/node/bin:$PATH npm ci --prefix "$cache/node" --ignore-scripts --no-audit --no-fund
}

install_vault() { install_from_conda "$cache/vault" 'vault ==2.0.1'; }

# ensure PART FILE... The parts hold absolute paths, so those that have moved are made again.
ensure() {
  local stamp=$cache/$1/installed wanted
  wanted=$(pwd && declare -f "install_$1" && cat /dev/null "${@:2}")
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  say "installing .cache/clients/$1"
  "install_$1"
  printf '%s\n' "$wanted" >"$stamp"
}

ensure debian
ensure vault
ensure python "$here/requirements.txt"
ensure node "$here/package-lock.json"
