#!/bin/bash
# Puts PostgreSQL and HAProxy in .cache/fleet. Installing them would start their services.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=tools/packages.sh
source tools/packages.sh
# shellcheck source=tools/setup.sh
source tools/setup.sh

install_packages "${fleet_packages[@]}"
[[ -d .cache/fleet ]] ||
  unpack_packages "$PWD/.cache/fleet" postgresql-15 postgresql-client-15 haproxy
