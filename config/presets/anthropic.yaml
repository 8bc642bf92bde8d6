about: Inference with Anthropic's API. No files, batches, agents or administration.
credential:
  hosts: [api.anthropic.com]
  header: x-api-key
  env: ANTHROPIC_API_KEY
needs_key: true
# Each request repeats the conversation, so a block would end it for good.
detectors: {secrets: redact, tokens: redact, keys: redact, passwords: redact}
grants:
  - why: Send messages, and count their tokens.
    safe_outlet: true
    allow:
      - POST api.anthropic.com/v1/messages
      - POST api.anthropic.com/v1/messages/count_tokens
  - why: List models.
    safe_outlet: true
    allow: GET api.anthropic.com/v1/models/**
  - why: Claude Code's first interactive start ends unless both of these answer.
    safe_outlet: true
    allow:
      - GET api.anthropic.com/api/hello
      - GET platform.claude.com/v1/oauth/hello
