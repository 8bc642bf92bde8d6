# Model providers, and the services that agents are built on.
group: tokens
detectors:
  anthropic-key:
    about: Anthropic API key or OAuth token
    issuers: [anthropic.com]
    shapes:
      - {prefixes: [sk-ant-], form: "{lower:2-8}{digit:2}-{url:20+}", before: base62, samples: ["sk-ant-api03-{url:93}AA"]}
      - {prefixes: [sk-ant-], form: "{url:32+}", before: base62}
  openai-key:
    about: OpenAI API key, or another with its prefix
    issuers: [openai.com]
    shapes:
      - {prefixes: [sk-proj-, sk-svcacct-, sk-admin-], form: "{url:32+}", before: base62}
      - {prefixes: [sk-], form: "{base62:40+}", before: base62, samples: ["sk-{base62:20}T3BlbkFJ{base62:20}"]}
  openrouter-key: {about: OpenRouter API key, issuers: [openrouter.ai], prefixes: [sk-or-v1-], form: "{base62:64+}"}
  groq-key: {about: Groq API key, issuers: [groq.com], prefixes: [gsk_], form: "{base62:52+}"}
  xai-key: {about: xAI API key, issuers: [x.ai], prefixes: [xai-], form: "{base62:80+}"}
  huggingface-token: {about: Hugging Face access token, issuers: [huggingface.co, hf.co], prefixes: [hf_], form: "{base62:34+}", before: base62}
  bedrock-key:
    about: Amazon Bedrock API key
    issuers: [amazonaws.com, api.aws]
    prefixes: [ABSKQmVkcm9ja0FQSUtleS, bedrock-api-key-YmVkcm9jay5hbWF6b25hd3MuY29t]
    form: "{base64:80}{padded:0+}"
  replicate-token: {about: Replicate API token, issuers: [replicate.com], prefixes: [r8_], form: "{base62:37}", before: url, after: url}
  perplexity-key: {about: Perplexity API key, issuers: [perplexity.ai], prefixes: [pplx-], form: "{base62:48+}"}
  nvidia-key: {about: NVIDIA API key, issuers: [nvidia.com, nvcr.io], prefixes: [nvapi-], form: "{url:60+}"}
  cerebras-key: {about: Cerebras API key, issuers: [cerebras.ai], prefixes: [csk-], form: "{base36:48+}", before: base62}
  together-key: {about: Together AI API key, issuers: [together.ai, together.xyz], prefixes: [tgp_v1_], form: "{url:43+}"}
  langsmith-key: {about: LangSmith API key, issuers: [langchain.com], prefixes: [lsv2_pt_, lsv2_sk_], form: "{hex:32}_{hex:10+}"}
  langfuse-key: {about: Langfuse secret key, issuers: [langfuse.com], prefixes: [sk-lf-], form: "{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}"}
  llamacloud-key: {about: LlamaCloud API key, issuers: [llamaindex.ai], prefixes: [llx-], form: "{base62:48}", before: url, after: url}
  pinecone-key: {about: Pinecone API key, issuers: [pinecone.io], prefixes: [pcsk_], form: "{base62:4-8}_{base62:50+}"}
  wandb-key: {about: Weights & Biases API key, issuers: [wandb.ai], prefixes: [wandb_v1_], form: "{name:70+}"}
  tavily-key: {about: Tavily API key, issuers: [tavily.com], prefixes: [tvly-, tvly-dev-, tvly-prod-], form: "{base62:32+}"}
  jina-key: {about: Jina AI API key, issuers: [jina.ai], prefixes: [jina_], form: "{hex:32}{url:28+}"}
  e2b-key: {about: E2B API key or access token, issuers: [e2b.dev, e2b.app], prefixes: [e2b_, sk_e2b_], form: "{hex:40}", before: url, after: base62}
  runpod-key: {about: Runpod API key, issuers: [runpod.io, runpod.ai], prefixes: [rpa_], form: "{caps:40}{base62:6+}", before: base62}
  apify-token: {about: Apify API token, issuers: [apify.com], prefixes: [apify_api_], form: "{base62:36+}"}
