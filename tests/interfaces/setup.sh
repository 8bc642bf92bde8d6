#!/bin/bash
# Puts Node and promtool in .cache. `./dev check interfaces` calls this.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=tools/setup.sh
source tools/setup.sh

install_node_tools
# Installed, it would start as a service.
[[ -x .cache/prometheus/usr/bin/promtool ]] || unpack_packages "$PWD/.cache/prometheus" prometheus
