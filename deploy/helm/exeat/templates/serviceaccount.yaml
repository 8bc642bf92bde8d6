# It is given no role. Any account may read the cluster's public keys.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "exeat.metadata" (list . "") | nindent 2 }}
automountServiceAccountToken: false
