#!/bin/bash
# usage: exeat-start [PROFILE]
# Sets the home up and serves. With a profile, it first leaves what an agent needs in /mnt/exeat.
set -euo pipefail

config=/etc/exeat/exeat.yaml
shared=/mnt/exeat

if [[ ! -r $config ]]; then
  echo "exeat-start: cannot read $config; mount a config there, readable by user $EUID" >&2
  exit 1
fi

mkdir -p "$EXEAT_HOME"
# Kubernetes may open a volume's files to its fsGroup, and exeat refuses a key that others can read.
chmod -R go= "$EXEAT_HOME"
# With this link, commands that are run in the container need no --config.
ln -sfn "$config" "$EXEAT_HOME/exeat.yaml"
exeat init

# Renamed into place, since the agent outlives a restart of the gateway and may be reading.
share() {
  cat >"$shared/.$1"
  chmod 644 "$shared/.$1"
  mv "$shared/.$1" "$shared/$1"
}

if (($# > 0)); then
  variables=$(exeat sandbox env --profile "$1" --format shell --ca-path "$shared/ca-bundle.pem")
  share env <<<"$variables"
  share ca-bundle.pem <"$EXEAT_HOME/ca-bundle.pem"
fi

exec exeat serve
