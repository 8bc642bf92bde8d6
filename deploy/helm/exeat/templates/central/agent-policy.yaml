{{- if eq .Values.shape "central" }}
{{- range $namespace, $_ := .Values.central.agents }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "exeat.name" $ }}-only-way-out
  namespace: {{ quote $namespace }}
  labels: {{- include "exeat.labels" $ | nindent 4 }}
  # Removing the gateways must not set the agents free.
  annotations: {helm.sh/resource-policy: keep}
spec:
  # Every pod, so that a forgotten label opens nothing.
  podSelector: {}
  # Nothing comes in, since a connection that comes in is a way out.
  policyTypes: [Ingress, Egress]
  # No DNS: the cluster's resolver would carry any name to the outside.
  egress:
    - ports: [{protocol: TCP, port: 8080}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote $.Release.Namespace }}}
          podSelector:
            matchLabels: {{- include "exeat.selector" $ | nindent 14 }}
{{- end }}
{{- end }}
