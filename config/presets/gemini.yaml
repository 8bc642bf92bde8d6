about: Inference with Google's Gemini API. No files, caches, batches or tuning.
credential:
  hosts: [generativelanguage.googleapis.com]
  header: x-goog-api-key
  query: key
  env: GEMINI_API_KEY
other_variables: [GOOGLE_API_KEY]
needs_key: true
# Each request repeats the conversation, so a block would end it for good.
detectors: {secrets: redact, tokens: redact, keys: redact, passwords: redact}
grants:
  - why: Generate content, and count its tokens.
    safe_outlet: true
    allow:
      - POST generativelanguage.googleapis.com/v1*/models/*:generateContent
      - POST generativelanguage.googleapis.com/v1*/models/*:streamGenerateContent
      - POST generativelanguage.googleapis.com/v1*/models/*:countTokens
      - POST generativelanguage.googleapis.com/v1*/interactions
  - why: Embeddings and images.
    safe_outlet: true
    allow:
      - POST generativelanguage.googleapis.com/v1*/models/*:embedContent
      - POST generativelanguage.googleapis.com/v1*/models/*:batchEmbedContents
      - POST generativelanguage.googleapis.com/v1*/models/*:predict
  - why: Open a WebSocket to a model. Google's SDKs begin the path with two slashes.
    allow:
      - GET generativelanguage.googleapis.com/ws/*.GenerativeService.BidiGenerateContent
      - GET generativelanguage.googleapis.com//ws/*.GenerativeService.BidiGenerateContent
  - why: List models.
    safe_outlet: true
    allow:
      - GET generativelanguage.googleapis.com/v1*/models
      - GET generativelanguage.googleapis.com/v1*/models/*
