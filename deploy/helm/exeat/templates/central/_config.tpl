{{/* From the `sub` of a service account's token to its profile. */}}
{{- define "exeat.central.profiles" -}}
{{- range $namespace, $accounts := .Values.central.agents }}
{{- range $account, $profile := $accounts }}
"system:serviceaccount:{{ $namespace }}:{{ $account }}": {{ quote $profile }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "exeat.central.config" -}}
{{- $central := .Values.central -}}
listen:
  - mode: proxy
    address: "{{ $central.bindAddress }}:8080"
    {{- if $central.proxy.tlsSecret }}
    certificate: /run/secrets/exeat/proxy.crt
    key: /run/secrets/exeat/proxy.key
    {{- else if $central.proxy.tls }}
    tls: true
    {{- end }}
    {{- if $central.proxy.clientCa }}
    client_ca: /run/secrets/exeat/client-ca.crt
    {{- end }}
    {{- with $central.proxy.proxyProtocol }}
    proxy_protocol: {{ toJson . }}
    {{- end }}
  - {mode: metrics, address: "{{ $central.bindAddress }}:15090"}
  {{- if $central.api.enabled }}
  - mode: api
    address: "{{ $central.bindAddress }}:8444"
    {{- if $central.api.tlsSecret }}
    certificate: /run/secrets/exeat/api.crt
    key: /run/secrets/exeat/api.key
    {{- end }}
  {{- end }}
{{- with $central.store.url }}
{{- $roots := printf "%ssslrootcert=/run/secrets/exeat/store-ca.crt" (ternary "&" "?" (contains "?" .)) }}
store:
  url: {{ print . (ternary "" $roots (empty $central.store.ca)) | quote }}
  grace: {{ int $central.store.graceSeconds }}s
  {{- if $central.store.password }}
  password_file: /run/secrets/exeat/store-password
  {{- end }}
timeouts:
  notice: {{ int $.Values.shutdown.noticeSeconds }}s
{{- end }}
{{- with include "exeat.central.profiles" . }}
issuers:
  cluster:
    issuer: {{ quote $central.identity.issuer }}
    audience: {{ quote $central.identity.audience }}
    jwks_url: {{ quote $central.identity.jwksUrl }}
    jwks_secret: cluster-account
    claims:
      sandbox: /kubernetes.io/pod/uid
      profile: sub
      labels: {namespace: /kubernetes.io/namespace, pod: /kubernetes.io/pod/name}
    profiles: {{- trim . | nindent 6 }}
secrets:
  cluster-account: {file: /run/secrets/exeat/cluster-token, cache: 1m}
origins:
  ca_files: [/run/secrets/exeat/cluster-ca.crt]
{{- end }}
{{- end -}}
