version: 1
listen:
  # It asks for no token, so it is on the inside network alone.
  - {mode: proxy, address: "172.30.1.2:8080", identity: listener, profile: coder}
  - {mode: metrics, address: "127.0.0.1:15090"}
timeouts: {drain: 30s}
credentials:
  github: {hosts: [api.github.com], header: Authorization, format: "Bearer {}", env: GITHUB_TOKEN}
profiles:
  coder:
    presets: [npm, pypi]
    rules:
      - allow: GET api.github.com
        credential: github
