"""Made-up tokens, put together here so that no scanner takes a test for a leak."""

FILLER = "q7Rw2LpZ9mKd4VtB8nHs" * 5
TOKENS = {
    "aws-access-key": "AKIA" + FILLER[:16].upper(),
    "github-token": "ghp_" + FILLER[:36],
    "anthropic-key": "sk-ant-" + "api03-" + FILLER[:93] + "AA",
    "openai-key": "sk-proj-" + FILLER,
    "private-key": "-----BEGIN RSA " + f"PRIVATE KEY-----\n{FILLER[:64]}\n",
}
TOKEN = TOKENS["github-token"].encode()
