apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "exeat.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ int .Values.replicas }}
  serviceName: {{ include "exeat.name" . }}-pods
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "exeat.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "exeat.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "exeat.name" . }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 15001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- include (printf "exeat.%s.pod" .Values.shape) . | nindent 6 }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - metadata: {name: exeat-home}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: {{ quote .Values.persistence.size }}}
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
  {{- end }}
