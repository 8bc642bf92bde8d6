about: Inference with OpenAI's API. No files, batches, fine-tuning or administration.
credential:
  hosts: [api.openai.com]
  header: Authorization
  format: "Bearer {}"
  env: OPENAI_API_KEY
other_variables: [CODEX_API_KEY]
needs_key: true
# Each request repeats the conversation, so a block would end it for good.
detectors: {secrets: redact, tokens: redact, keys: redact, passwords: redact}
grants:
  - why: Generate text.
    safe_outlet: true
    allow:
      - POST api.openai.com/v1/chat/completions
      - POST api.openai.com/v1/completions
      - POST api.openai.com/v1/responses
      - POST api.openai.com/v1/responses/compact
      - POST api.openai.com/v1/responses/input_tokens
  - why: Poll or cancel a background response, whose id the caller must know.
    safe_outlet: true
    allow:
      - GET api.openai.com/v1/responses/*
      - POST api.openai.com/v1/responses/*/cancel
  - why: Open a WebSocket to a model.
    allow:
      - GET api.openai.com/v1/responses
      - GET api.openai.com/v1/realtime
  - why: Embeddings, moderation, images and speech.
    safe_outlet: true
    allow:
      - POST api.openai.com/v1/embeddings
      - POST api.openai.com/v1/moderations
      - POST api.openai.com/v1/images/generations
      - POST api.openai.com/v1/images/edits
      - POST api.openai.com/v1/audio/speech
      - POST api.openai.com/v1/audio/transcriptions
      - POST api.openai.com/v1/audio/translations
  - why: List models.
    safe_outlet: true
    allow: GET api.openai.com/v1/models/**
