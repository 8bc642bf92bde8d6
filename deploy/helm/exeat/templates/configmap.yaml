apiVersion: v1
kind: ConfigMap
metadata: {{- include "exeat.metadata" (list . "") | nindent 2 }}
data:
  exeat.yaml: | {{- include "exeat.config" . | nindent 4 }}
  {{- if eq .Values.shape "sidecar" }}
  rules.nft: | {{- include "exeat.sidecar.rules" . | nindent 4 }}
  {{- end }}
