{{/* Takes a listener's name and that of a kubernetes.io/tls Secret, which may be empty. */}}
{{- define "exeat.central.certificateFiles" -}}
{{- $listener := first . -}}
{{- with last . }}
- secret:
    name: {{ quote . }}
    items: [{key: tls.crt, path: {{ $listener }}.crt}, {key: tls.key, path: {{ $listener }}.key}]
{{- end }}
{{- end -}}

{{- define "exeat.central.secretFiles" -}}
{{- with .Values.central }}
{{- include "exeat.secretFile" (list "store-password" .store.password) }}
{{- include "exeat.secretFile" (list "store-ca.crt" .store.ca) }}
{{- include "exeat.secretFile" (list "client-ca.crt" .proxy.clientCa) }}
{{- include "exeat.central.certificateFiles" (list "proxy" .proxy.tlsSecret) }}
{{- include "exeat.central.certificateFiles" (list "api" .api.tlsSecret) }}
{{- end }}
{{- if include "exeat.central.profiles" . }}
- serviceAccountToken: {path: cluster-token}
- configMap:
    name: kube-root-ca.crt
    items: [{key: ca.crt, path: cluster-ca.crt}]
{{- end }}
{{- end -}}

{{- define "exeat.central.pod" -}}
{{- /* The last seconds are for signing the log and copying it to the store. */ -}}
terminationGracePeriodSeconds: {{ add .Values.shutdown.noticeSeconds .Values.shutdown.drainSeconds 10 }}
topologySpreadConstraints:
  - topologyKey: kubernetes.io/hostname
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "exeat.selector" . | nindent 8 }}
containers:
  - {{- include "exeat.gateway" . | nindent 4 }}
    command: [exeat-start]
    ports:
      - {name: proxy, containerPort: 8080}
      - {name: metrics, containerPort: 15090}
      {{- if .Values.central.api.enabled }}
      - {name: api, containerPort: 8444}
      {{- end }}
    startupProbe:
      httpGet: {path: /healthz, port: metrics}
      periodSeconds: 1
      failureThreshold: 120
    readinessProbe:
      httpGet: {path: /readyz, port: metrics}
      periodSeconds: 2
      # When the database hangs, a gateway may wait for it once, for 5 s.
      timeoutSeconds: 7
      failureThreshold: 2
    # Not /readyz: a restart does not bring a database back.
    livenessProbe:
      httpGet: {path: /healthz, port: metrics}
      timeoutSeconds: 5
volumes: {{- include "exeat.volumes" . | nindent 2 }}
{{- end -}}
