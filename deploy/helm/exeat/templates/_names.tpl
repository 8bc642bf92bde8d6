{{/* Short enough for the suffixes of a StatefulSet's revision label. */}}
{{- define "exeat.name" -}}
{{- $name := ternary .Release.Name (printf "%s-exeat" .Release.Name) (contains "exeat" .Release.Name) -}}
{{- if gt (len $name) 52 -}}
{{- $name = printf "%s-%s" (trunc 43 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{- define "exeat.selector" -}}
app.kubernetes.io/name: exeat
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "exeat.labels" -}}
{{ include "exeat.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Takes the chart's context and a suffix for the name. */}}
{{- define "exeat.metadata" -}}
{{- $ := first . -}}
name: {{ include "exeat.name" $ }}{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels: {{- include "exeat.labels" $ | nindent 2 }}
{{- end -}}

{{- define "exeat.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end -}}
