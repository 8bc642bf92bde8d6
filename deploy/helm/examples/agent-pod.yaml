# An agent of central gateways. docs/deploy.md makes the account and the two ConfigMaps.
apiVersion: v1
kind: Pod
metadata: {name: agent, namespace: agents}
spec:
  serviceAccountName: coder
  automountServiceAccountToken: false
  enableServiceLinks: false
  restartPolicy: Never
  # Look-ups then fail at once, and never go to a resolver on the node.
  dnsPolicy: None
  dnsConfig: {nameservers: [127.0.0.1]}
  securityContext:
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: agent
      image: docker.io/library/buildpack-deps:bookworm-scm
      command:
        - sh
        - -ec
        - |
          token=$(cat /mnt/exeat/token)
          proxy=http://pod:$token@$EXEAT_ADDRESS:8080
          export HTTPS_PROXY="$proxy" HTTP_PROXY="$proxy" https_proxy="$proxy" http_proxy="$proxy"
          exec "$@"
        - agent
      args: [curl, --silent, --show-error, https://api.github.com/user]
      envFrom: [{configMapRef: {name: exeat-env}}]
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        readOnlyRootFilesystem: true
      volumeMounts: [{name: exeat, mountPath: /mnt/exeat, readOnly: true}]
  volumes:
    - name: exeat
      projected:
        sources:
          # It is read once, so it must last as long as the job.
          - serviceAccountToken: {path: token, audience: exeat, expirationSeconds: 86400}
          - configMap: {name: exeat-ca}
