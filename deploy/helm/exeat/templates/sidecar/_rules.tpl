{{- define "exeat.sidecar.rules" -}}
include "/usr/local/share/exeat/pod.nft"

# pod.nft leaves loopback open, and the metrics would tell the agent what inspection has found.
table inet exeat_metrics
flush table inet exeat_metrics

table inet exeat_metrics {
  chain output {
    type filter hook output priority filter;
    ip daddr 127.0.0.1 tcp dport 15090 meta skuid != $gateway_uid reject with tcp reset
  }
}
{{- end -}}
