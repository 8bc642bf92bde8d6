apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "exeat.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "exeat.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress: {{- toYaml .Values.gatewayEgress | nindent 4 }}
  {{- if eq .Values.shape "central" }}
  {{- with .Values.central }}
  ingress:
    - ports: [{protocol: TCP, port: 8080}]
      from:
        {{- range $namespace, $_ := .agents }}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote $namespace }}}
        {{- end }}
        {{- with .proxy.from }}{{ toYaml . | nindent 8 }}{{ end }}
    {{- /* A rule whose `from` is empty would admit everybody. */}}
    {{- if and .api.enabled .api.from }}
    - ports: [{protocol: TCP, port: 8444}]
      from: {{- toYaml .api.from | nindent 8 }}
    {{- end }}
    {{- with .metrics.from }}
    - ports: [{protocol: TCP, port: 15090}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- end }}
  {{- end }}
