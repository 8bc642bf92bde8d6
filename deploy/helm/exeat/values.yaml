# See docs/deploy.md. No value is a secret: {name: ..., key: ...} points into a Secret of yours.

# central: gateways for the agents of other namespaces. sidecar: an agent and a gateway in each pod.
shape: central
# Central gateways need `central.store` to be more than one.
replicas: 1

image:
  # Required. Build deploy/Containerfile, and push it to a registry of yours.
  repository: ""
  # The chart's appVersion by default. It may end in @sha256:...
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# exeat.yaml, but for listen, store, vault, timeouts.notice and timeouts.drain. Give files in full.
config:
  # One for each of the node's cores would be too many.
  workers: 2

# From the name of a credential's secret to {name, key}.
secrets: {}
# {name, key} of the vault's key. A store requires it; otherwise one is made in the home.
masterKey: {}

shutdown:
  # How long a gateway of a fleet still accepts after SIGTERM, while it leaves the Service.
  noticeSeconds: 5
  drainSeconds: 30

# Each gateway's home. Without persistence, its audit log goes with the pod.
persistence:
  enabled: true
  size: 1Gi
  storageClass: ""

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}

# NetworkPolicy rules for what a gateway's pod may dial: origins, DNS, the store, the API server.
gatewayEgress:
  - ports: [{protocol: TCP}, {protocol: UDP, port: 53}]

extraVolumes: []
# For the gateway's container.
extraVolumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}

central:
  # Required: {NAMESPACE: {SERVICE_ACCOUNT: PROFILE}}. Every pod of these namespaces is cut off from
  # all but the proxy port. A namespace with no accounts is for sandboxes that have exeat's tokens.
  agents: {}
  # Whose tokens name those pods. kubectl get --raw /.well-known/openid-configuration shows `issuer`.
  identity:
    issuer: https://kubernetes.default.svc.cluster.local
    # In full, since the gateway uses no search domains.
    jwksUrl: https://kubernetes.default.svc.cluster.local/openid/v1/jwks
    audience: exeat
  store:
    # postgres://USER@HOST/DB?sslmode=verify-full, with no password.
    url: ""
    # {name, key} of the password, and of the roots that vouch for the server.
    password: {}
    ca: {}
    graceSeconds: 30
  # "[::]" in a cluster of IPv6.
  bindAddress: 0.0.0.0
  # Each `from` lists NetworkPolicy peers that may reach that listener.
  proxy:
    # With a certificate from the gateway's CA, or else that of a kubernetes.io/tls Secret.
    tls: false
    tlsSecret: ""
    # {name, key} of the roots for client certificates, which are then demanded.
    clientCa: {}
    # The ranges of balancers that send a PROXY header.
    proxyProtocol: []
    from: []
  api:
    enabled: false
    tlsSecret: ""
    from: []
  metrics:
    from: []
  # The proxy's Service.
  service:
    type: ClusterIP
    # Agents have no DNS, so a fixed address saves looking it up.
    clusterIP: ""
    annotations: {}

sidecar:
  # Required: one of config.profiles.
  profile: ""
  agent:
    # Both required. The image needs sh.
    image: ""
    command: []
    env: []
    # Any but the gateway's, 15001. Root has no capabilities either.
    runAsUser: 1000
    readOnlyRootFilesystem: true
    # Of /workspace, and of /tmp.
    scratchSize: 10Gi
    # Of extraVolumes.
    volumeMounts: []
    resources: {}
    # The gateway drains only after the agent has stopped.
    graceSeconds: 30
