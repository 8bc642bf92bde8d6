#include "config/load.h"

namespace exeat::config {

std::string_view starter_text() {
  return R"(# exeat's config. After a change, run `exeat check` and then `exeat reload`.
version: 1

# For sandboxes made with `exeat sandbox register`. `exeat run` needs no listener.
listen:
  - {mode: proxy, address: "127.0.0.1:8080"}

# Gateways that name one database act as one. `exeat store migrate` moves this home there.
#store: postgres://exeat@db.example.com/exeat?sslmode=verify-full

# How a secret is put on a request, and the only hosts that it may go to.
# Store each value with `exeat secret set NAME`; none belongs in this file.
credentials:
#  github:
#    hosts: [github.com, api.github.com]
#    header: Authorization
#    format: "Bearer {}"
#    basic_user: {github.com: x-access-token}
#    env: GITHUB_TOKEN
# Other types mint short-lived tokens: oauth2, gcp, aws and github_app. With `scope: personal` each
# user has a secret of their own, and with `grant: required` one works only under `exeat grant`.

# The audit log is kept for good unless `retention` is set. Sinks follow it; see `exeat audit status`.
audit:
#  retention: 1y
#  sinks:
#    siem: {type: otlp, url: "https://otel.example.com:4318", format: ocsf}

# Nothing leaves a sandbox unless a rule of its profile allows it, and a deny beats any allow.
# A rule is [METHOD,... ][scheme://]host[:port][/path]. Try one with `exeat explain GET URL`.
profiles:
  default:
# Ready-made rules; see `exeat presets`. Store a model's key with `exeat secret set anthropic`.
#    presets: [anthropic, npm, pypi]
# A sandbox that is marked both private and untrusted reaches only rules with `safe_outlet: true`,
# such as a model's. `exeat check` shows which rules mark, and which may need to.
#    trifecta: deny
# To find an agent's hosts, let it run unhindered once, and then see `exeat learn`.
#    mode: observe
# For each sandbox.
#    limits: {rate: 600/minute, bytes_sent: 1GiB}
# What inspection does about each kind of data; see `exeat detectors`.
#    detectors: {personal: log, injection: log}
# How `exeat run` and `exeat sandbox create` build its sandboxes.
#    sandbox: {isolation: vm, cpus: 2, memory: 2GiB, disk: 10GiB, lifetime: 24h, pool: 1}
    rules:
#      - allow: api.github.com/repos/acme/**
#        credential: github
#        marks: [private]
#      - deny: DELETE api.github.com
#      - ask: POST api.github.com/repos/*/*/releases
#      - allow: GET,HEAD *.readthedocs.io
#        marks: [untrusted]
)";
}

}  // namespace exeat::config
