apiVersion: v2
name: exeat
description: An egress gateway and credential broker for AI-agent sandboxes
type: application
version: 0.1.0
appVersion: "0.1.0"
# For init containers that keep running.
kubeVersion: ">=1.29.0-0"
