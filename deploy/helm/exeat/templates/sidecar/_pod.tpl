{{- define "exeat.sidecar.pod" -}}
{{- $agent := .Values.sidecar.agent -}}
terminationGracePeriodSeconds: {{ add $agent.graceSeconds .Values.shutdown.drainSeconds 10 }}
shareProcessNamespace: false
# The gateway answers every name, so the first that is tried must be the one that is meant.
dnsConfig:
  options: [{name: ndots, value: "1"}]
initContainers:
  - name: rules
    {{- include "exeat.image" . | nindent 4 }}
    command: [nft, --file, /etc/exeat/rules.nft]
    securityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL], add: [NET_ADMIN]}
      # Kubernetes gives a capability to no other user.
      runAsUser: 0
      runAsGroup: 0
      readOnlyRootFilesystem: true
    resources:
      requests: {cpu: 10m, memory: 32Mi}
      limits: {memory: 128Mi}
    volumeMounts:
      - {name: exeat-config, mountPath: /etc/exeat, readOnly: true}
  - {{- include "exeat.gateway" . | nindent 4 }}
      - {name: exeat-shared, mountPath: /mnt/exeat}
    # So it starts before the agent, and stops after it.
    restartPolicy: Always
    command: [exeat-start, {{ quote .Values.sidecar.profile }}]
    # Commands, since the rules let no connection into the pod.
    startupProbe:
      exec: {command: [exeat-probe, /readyz]}
      periodSeconds: 1
      timeoutSeconds: 5
      failureThreshold: 120
    readinessProbe:
      exec: {command: [exeat-probe, /readyz]}
      timeoutSeconds: 5
    livenessProbe:
      exec: {command: [exeat-probe, /healthz]}
      timeoutSeconds: 5
containers:
  - name: agent
    image: {{ quote $agent.image }}
    command: [sh, -c, '. /mnt/exeat/env && exec "$@"', agent]
    args: {{ toJson $agent.command }}
    workingDir: /workspace
    env:
      - {name: HOME, value: /workspace}
      {{- with $agent.env }}{{ toYaml . | nindent 6 }}{{ end }}
    # Only this keeps the rules in force, so no value adds a capability.
    securityContext:
      {{- include "exeat.confined" . | nindent 6 }}
      runAsUser: {{ int $agent.runAsUser }}
      runAsGroup: {{ int $agent.runAsUser }}
      readOnlyRootFilesystem: {{ $agent.readOnlyRootFilesystem }}
    resources: {{- toYaml $agent.resources | nindent 6 }}
    volumeMounts:
      - {name: exeat-shared, mountPath: /mnt/exeat, readOnly: true}
      - {name: exeat-workspace, mountPath: /workspace}
      - {name: exeat-tmp, mountPath: /tmp}
      {{- with $agent.volumeMounts }}{{ toYaml . | nindent 6 }}{{ end }}
volumes:
  {{- include "exeat.volumes" . | nindent 2 }}
  - {name: exeat-shared, emptyDir: {sizeLimit: 16Mi}}
  - {name: exeat-workspace, emptyDir: {sizeLimit: {{ quote $agent.scratchSize }}}}
  - {name: exeat-tmp, emptyDir: {sizeLimit: {{ quote $agent.scratchSize }}}}
{{- end -}}
