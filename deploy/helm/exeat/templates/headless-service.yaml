apiVersion: v1
kind: Service
metadata: {{- include "exeat.metadata" (list . "-pods") | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "exeat.selector" . | nindent 4 }}
  {{- if eq .Values.shape "central" }}
  # A gateway that is not ready has the metrics that matter most.
  publishNotReadyAddresses: true
  ports: [{name: metrics, port: 15090, targetPort: metrics}]
  {{- end }}
