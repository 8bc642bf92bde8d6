# An agent with a gateway of its own. See docs/deploy.md.
shape: sidecar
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
sidecar:
  profile: coder
  agent:
    image: docker.io/library/buildpack-deps:bookworm-scm
    command: [sleep, infinity]
