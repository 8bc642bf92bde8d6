{{- if and (eq .Values.shape "central") (gt (int .Values.replicas) 1) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "exeat.metadata" (list . "") | nindent 2 }}
spec:
  maxUnavailable: 1
  # Otherwise no node could be drained while the database is down.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "exeat.selector" . | nindent 6 }}
{{- end }}
