{{/* exeat.yaml: the values' config, with what the shape adds. */}}
{{- define "exeat.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- $ours := include (printf "exeat.%s.config" .Values.shape) . | fromYaml -}}
{{- $roots := concat (dig "origins" "ca_files" list $ours) (get ($config.origins | default dict) "ca_files" | default list | toStrings) -}}
{{- $config = mergeOverwrite $config (include "exeat.common.config" . | fromYaml) $ours -}}
{{- if $roots }}{{ $_ := set $config.origins "ca_files" $roots }}{{ end -}}
{{- toYaml $config -}}
{{- end -}}

{{- define "exeat.common.config" -}}
version: 1
timeouts:
  drain: {{ int .Values.shutdown.drainSeconds }}s
{{- if .Values.masterKey }}
# A key_file must be closed to its group, and a mounted Secret is read through its group.
vault:
  key_command: [cat, /run/secrets/exeat/master-key]
{{- end }}
{{- with .Values.secrets }}
secrets:
  {{- range $name, $_ := . }}
  {{ quote $name }}: {file: /run/secrets/exeat/secrets/{{ $name }}, cache: 1m}
  {{- end }}
{{- end }}
{{- end -}}
