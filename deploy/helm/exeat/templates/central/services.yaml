{{- if eq .Values.shape "central" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "exeat.metadata" (list . "") | nindent 2 }}
  {{- with .Values.central.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.central.service.type }}
  {{- with .Values.central.service.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  selector: {{- include "exeat.selector" . | nindent 4 }}
  ports: [{name: proxy, port: 8080, targetPort: proxy}]
{{- if .Values.central.api.enabled }}
---
# By itself, so that a balancer for the proxy does not publish the API.
apiVersion: v1
kind: Service
metadata: {{- include "exeat.metadata" (list . "-api") | nindent 2 }}
spec:
  selector: {{- include "exeat.selector" . | nindent 4 }}
  ports: [{name: api, port: 8444, targetPort: api}]
{{- end }}
{{- end }}
