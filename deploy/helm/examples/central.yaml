# One gateway for the pods of the namespace `agents`. See docs/deploy.md.
shape: central
secrets:
  github: {name: github, key: token}
config:
  credentials:
    github: {hosts: [api.github.com], header: Authorization, format: "Bearer {}", env: GITHUB_TOKEN}
  profiles:
    coder:
      presets: [npm, pypi]
      rules:
        - allow: GET api.github.com
          credential: github
central:
  agents:
    agents: {coder: coder}
