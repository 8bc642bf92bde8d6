{{- define "exeat.sidecar.config" -}}
listen:
  - mode: transparent
    address: 127.0.0.1:15001
    dns: 127.0.0.1:15053
    identity: listener
    profile: {{ quote .Values.sidecar.profile }}
  - {mode: metrics, address: "127.0.0.1:15090"}
{{- end -}}
