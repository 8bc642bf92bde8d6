{{- /* What values.schema.json cannot say, or cannot say clearly. This renders nothing. */ -}}
{{- $profiles := append (keys (.Values.config.profiles | default dict)) "default" -}}
{{- if not .Values.image.repository -}}
  {{- fail "set image.repository: build deploy/Containerfile, and push it to a registry of yours" -}}
{{- end -}}

{{- range $key := list "listen" "store" "vault" -}}
  {{- if hasKey $.Values.config $key -}}
    {{- fail (printf "the chart writes config.%s; see values.yaml for what sets it" $key) -}}
  {{- end -}}
{{- end -}}
{{- if pick (.Values.config.timeouts | default dict) "notice" "drain" -}}
  {{- fail "set notice and drain under shutdown, so that the pod's grace covers them" -}}
{{- end -}}
{{- range $name, $canary := .Values.config.canaries -}}
  {{- if hasKey $canary "value" -}}
    {{- fail (printf "the canary %s would be in a ConfigMap; use {secret: NAME}" $name) -}}
  {{- end -}}
{{- end -}}

{{- if eq .Values.shape "sidecar" -}}
  {{- $agent := .Values.sidecar.agent -}}
  {{- if not (has .Values.sidecar.profile $profiles) -}}
    {{- fail "set sidecar.profile to one of config.profiles" -}}
  {{- end -}}
  {{- if not (and $agent.image $agent.command) -}}
    {{- fail "set sidecar.agent.image and sidecar.agent.command" -}}
  {{- end -}}
  {{- if eq (int $agent.runAsUser) 15001 -}}
    {{- fail "sidecar.agent.runAsUser is the gateway's user, whose traffic leaves unchecked" -}}
  {{- end -}}
  {{- range $agent.volumeMounts -}}
    {{- if hasPrefix "exeat-" .name -}}
      {{- fail (printf "the agent may not mount %s, which is the chart's own" .name) -}}
    {{- end -}}
  {{- end -}}
  {{- if .Values.central.store.url -}}
    {{- fail "a sidecar keeps a home of its own; remove central.store.url" -}}
  {{- end -}}
{{- else -}}
  {{- $central := .Values.central -}}
  {{- if not $central.agents -}}
    {{- fail "set central.agents, or no pod is held to the gateway" -}}
  {{- end -}}
  {{- if hasKey $central.agents .Release.Namespace -}}
    {{- fail "central.agents has the gateways' own namespace; give agents another" -}}
  {{- end -}}
  {{- range $accounts := $central.agents -}}
    {{- range $profile := $accounts -}}
      {{- if not (has $profile $profiles) -}}
        {{- fail (printf "central.agents names %s, which is not in config.profiles" $profile) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- if and (gt (int .Values.replicas) 1) (not $central.store.url) -}}
    {{- fail "set central.store.url, or each replica has a CA and sandboxes of its own" -}}
  {{- end -}}
  {{- if and $central.store.url (not .Values.masterKey) -}}
    {{- fail "set masterKey: gateways that share a store need the same one" -}}
  {{- end -}}
  {{- if regexMatch "^[^/]*//[^/@]*:[^/]*@|[?&](ssl)?password=" $central.store.url -}}
    {{- fail "central.store.url holds a password; use central.store.password" -}}
  {{- end -}}
  {{- if and $central.proxy.clientCa (not (or $central.proxy.tls $central.proxy.tlsSecret)) -}}
    {{- fail "central.proxy.clientCa needs central.proxy.tls or central.proxy.tlsSecret" -}}
  {{- end -}}
{{- end -}}
