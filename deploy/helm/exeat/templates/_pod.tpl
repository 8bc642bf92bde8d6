{{/* The parts of a pod that both shapes have. */}}

{{- define "exeat.confined" -}}
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
{{- end -}}

{{/* Takes a path below /run/secrets/exeat and a {name, key}, which may be empty. */}}
{{- define "exeat.secretFile" -}}
{{- $path := first . -}}
{{- with last . }}
- secret:
    name: {{ quote .name }}
    items: [{key: {{ quote .key }}, path: {{ quote $path }}}]
{{- end }}
{{- end -}}

{{- define "exeat.secretFiles" -}}
{{- include "exeat.secretFile" (list "master-key" .Values.masterKey) }}
{{- range $name, $source := .Values.secrets }}
{{- include "exeat.secretFile" (list (printf "secrets/%s" $name) $source) }}
{{- end }}
{{- if eq .Values.shape "central" }}{{ include "exeat.central.secretFiles" . }}{{ end }}
{{- end -}}

{{/* It ends in volumeMounts, so that a shape can add to them. */}}
{{- define "exeat.gateway" -}}
name: gateway
{{ include "exeat.image" . }}
securityContext:
  {{- include "exeat.confined" . | nindent 2 }}
  runAsNonRoot: true
  runAsUser: 15001
  runAsGroup: 15001
  readOnlyRootFilesystem: true
resources: {{- toYaml .Values.resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
volumeMounts:
  - {name: exeat-home, mountPath: /var/lib/exeat}
  - {name: exeat-config, mountPath: /etc/exeat, readOnly: true}
  {{- if include "exeat.secretFiles" . }}
  - {name: exeat-secrets, mountPath: /run/secrets/exeat, readOnly: true}
  {{- end }}
  {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}

{{- define "exeat.volumes" -}}
- name: exeat-config
  configMap: {name: {{ include "exeat.name" . }}}
{{- with include "exeat.secretFiles" . }}
- name: exeat-secrets
  projected:
    defaultMode: 288 # 0440
    sources: {{- trim . | nindent 6 }}
{{- end }}
{{- if not .Values.persistence.enabled }}
- name: exeat-home
  emptyDir: {sizeLimit: {{ quote .Values.persistence.size }}}
{{- end }}
{{- with .Values.extraVolumes }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end -}}
