#!/bin/bash
# usage: exeat-probe /healthz|/readyz
# Asks the metrics listener on loopback. Bash does it, so the image needs no HTTP client.
set -euo pipefail

exec 3<>/dev/tcp/127.0.0.1/15090
printf 'GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' "$1" >&3
answer=$(cat <&3)
echo "${answer#*$'\r\n\r\n'}"
[[ $answer == "HTTP/1.1 200 "* ]]
