#include <doctest/doctest.h>
#include <fmt/core.h>

#include <thread>
#include <utility>

#include "base/encoding.h"
#include "tests/inspect/harness.h"

namespace exeat::inspect::test {
namespace {

std::string private_key(std::string_view kind, std::string_view headers = {}) {
  return fmt::format("-----BEGIN {0}-----\n{1}{2}/{3}\n-----END {0}-----\n", kind, headers,
                     letters(20), letters(43));
}

Replay with(std::string expression, Action action) {
  return {.rules = {
              .patterns = {{.name = "p", .expression = std::move(expression), .action = action}}}};
}

std::string redacted(const std::string& expression, std::string_view body) {
  Scanning scanning(with(expression, Action::kRedact).rules);
  return Stream(scanning, kOut).end(body).out;
}

TEST_CASE("a made-up token is blocked on its way out, and untouched on its way in") {
  const std::vector<std::pair<std::string_view, std::string>> samples = {
      {"aws-access-key", aws_key()},
      {"github-token", github_token()},
      {"github-token", "github_pat_" + letters(22) + "_" + letters(59)},
      {"gitlab-token", "glpat-" + letters(20)},
      {"anthropic-key", "sk-ant-api03-" + letters(93) + "AA"},
      {"openai-key", "sk-proj-" + letters(100)},
      {"openai-key", "sk-" + letters(48)},
      {"openrouter-key", "sk-or-v1-" + to_hex(noise(32))},
      {"groq-key", "gsk_" + letters(52)},
      {"xai-key", "xai-" + letters(80)},
      {"google-api-key", "AIza" + letters(35)},
      {"google-oauth-token", "ya29." + letters(120)},
      {"google-oauth-secret", "GOCSPX-" + letters(28)},
      {"huggingface-token", "hf_" + letters(34)},
      {"slack-token", "xoxb-" + repeat("1234567890-", 2) + letters(24)},
      {"stripe-key", "sk_live_" + letters(24)},
      {"npm-token", "npm_" + letters(36)},
      {"pypi-token", "pypi-AgEIcHlwaS5vcmc" + letters(70)},
      {"docker-token", "dckr_pat_" + letters(27)},
  };
  for (const auto& [name, token] : samples) {
    Replay{}.blocks(token, name, 7);
    Replay{}.blocks(R"({"k": ")" + token + "\"}\n", name, 7 + 7);
    Replay{.direction = kIn}.passes(token);
  }
}

TEST_CASE("a token is found after an escape, in padding, and deep in a body") {
  for (const std::string before : {"line\\n", "a%20", "k%3D", "\\u003d", "KEY_", "xxxxxxxxxxxx"}) {
    Replay{}.blocks(before + aws_key() + "xxxxxxxx", "aws-access-key", before.size() + 7);
    Replay{}.blocks(before + github_token() + "xxxxxxxx", "github-token", before.size() + 7);
  }
  Replay{}.blocks(letters(40) + "\\nhf_" + letters(34), "huggingface-token", 7);
  const std::string filler = repeat("filler \xFF", 200);
  Replay{}.blocks(filler + aws_key() + " " + filler, "aws-access-key", filler.size() + 7);
}

TEST_CASE("a private key is stopped before its first line leaves") {
  for (const std::string& key :
       {private_key("PRIVATE KEY"), private_key("OPENSSH PRIVATE KEY"),
        private_key("PGP PRIVATE KEY BLOCK", "Comment: mine\n\n"),
        private_key("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0F\n\n")}) {
    for (const std::string& form :
         {key, replaced(key, "\n", "\r\n    "), replaced(replaced(key, "\n", "\\n"), "/", "\\/")}) {
      Replay{}.blocks(form, "private-key", form.find(letters(20)) + 7);
    }
  }
  Replay{}.blocks(percent_encode(private_key("EC PRIVATE KEY")), "private-key", 7);
}

TEST_CASE("ordinary text, examples and placeholders pass") {
  for (const std::string& text : std::vector<std::string>{
           "AKIAIOSFODNN7EXAMPLE ASIAIOSFODNN7EXAMPLE ASIAPACIFICREGIONHEADQUARTERS",
           "ghp_" + repeat("x", 36) + " AKIA" + repeat("X", 16) + " sk-" + repeat("x", 48),
           "sk-ant-api03-your-api-key-goes-right-here sk-ant-... sk_test_" + letters(24),
           "<task-notification> risk-assessment-for-the-whole-department task-" + letters(48),
           "npm_config_registry hf_hub_download 123e4567-e89b-12d3-a456-426614174000",
           R"("integrity": "sha512-)" + to_base64(noise(64)) + "\" commit " + to_hex(noise(20)),
           "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) return parse(pem);",
           private_key("CERTIFICATE") + private_key("PUBLIC KEY"),
           letters(40) + github_token() + letters(40)}) {
    Replay{}.passes(text);
  }
}

TEST_CASE("encoded and random data pass") {
  const std::string bytes = noise(size_t{3} << 20);
  const std::string_view url_safe =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  Scanning scanning;
  for (const std::string& body : {bytes, to_base64(bytes), noise(bytes.size(), url_safe)}) {
    CHECK((Stream(scanning, kOut).dribble(body, 16384).end().out == body));
  }
}

TEST_CASE("a pattern applies in its direction, with its action") {
  const std::string body = R"({"id":"customer=CUST-12345678","b":"customer=CUST-87654321"})";
  with(R"(CUST-\d{8})", Action::kBlock).blocks(body, "p", 7 + 7);
  with(R"(CUST-\d{8})", Action::kLog).becomes(body, body, "p body log 2");
  with(R"(CUST-\d{8})", Action::kRedact)
      .becomes(body, fmt::format(R"({{"id":"customer={0}","b":"customer={0}"}})", stars(13)),
               "p body redact 2");

  Replay replay = with(R"(CUST-\d{8})", Action::kBlock);
  replay.rules.patterns[0].on_requests = false;
  replay.passes(body);
  replay.direction = kIn;
  replay.blocks(body, "p", 7 + 7);
}

TEST_CASE("the verdict on a pattern waits for the byte that decides it") {
  with(R"(\b\d{4}\b)", Action::kBlock).passes("pin 12345 and a1234");
  with(R"(\b\d{4}\b)", Action::kBlock).blocks("pin 1234 x", "p", 7);
  with(R"(^start|end$)", Action::kBlock).passes(" start ends" + repeat(" start", 400));
  with(R"(^start|end$)", Action::kBlock).blocks("the end", "p", 6);
}

TEST_CASE("a match that grows is masked to its end and counted once") {
  with(R"(id-\d+(-\d+)*)", Action::kRedact)
      .becomes("the_value=id-12-345-6789 x", "the_value=" + stars(14) + " x", "p body redact 1");
}

TEST_CASE("a match with spaces is found across any cut, and what has not left is masked") {
  const std::string body = "a top secret\nplan b";
  with(R"(top secret\splan)", Action::kBlock).blocks(body, "p", body.size() - 3);
  with(R"(top secret\splan)", Action::kRedact).each(body, [](const Outcome& outcome) {
    return outcome.out.ends_with("* b") && outcome.findings == "p body redact 1";
  });
}

TEST_CASE("a redaction that outgrows the look-back blocks rather than let its end out") {
  const Replay replay = with(R"(tok_\w+)", Action::kRedact);
  const std::string token = "tok_" + letters(3 * kMaxPatternSpan);
  replay.each(token + " ", [&](const Outcome& outcome) {
    if (outcome.verdict == Verdict::kBlock) return outcome.out.size() <= 4;
    return outcome.out.ends_with(stars(token.size() - 4) + " ");
  });
}

TEST_CASE("patterns mean what they mean to RE2, whichever engine filters") {
  const std::vector<std::pair<std::string, std::string>> cases = {{R"(a\Sb)", "a\vb"},
                                                                  {R"(a.b)",
                                                                   "a\xC3\xA9"
                                                                   "b"},
                                                                  {R"(a[^x]b)",
                                                                   "a\xC3\xA9"
                                                                   "b"},
                                                                  {R"(a\Wb)",
                                                                   "a\xC3\xA9"
                                                                   "b"},
                                                                  {"(?i)key",
                                                                   "\xE2\x84\xAA"
                                                                   "ey"},
                                                                  {R"(\xE9t)", "\xC3\xA9t"},
                                                                  {"a{01}", "a{01}"},
                                                                  {"a{,2}", "a{,2}"},
                                                                  {R"(\p{Greek}+)", "\xCE\xB1"},
                                                                  {"[.a.]z", ".z"},
                                                                  {R"(a\vb)", "a\vb"},
                                                                  {R"(\Qa.b\E)", "a.b"},
                                                                  {R"(x[\d-]{3}(?:y|z)?)", "x1-2"}};
  for (const auto& [expression, match] : cases) {
    Replay replay = with(expression, Action::kLog);
    replay.rules.patterns.push_back({.name = "q", .expression = "never.here"});
    replay.rules.patterns.push_back({.name = "r", .expression = "nor-here"});
    const std::string body = "\xFF " + match;
    replay.becomes(body, body, "p body log 1");
  }
}

TEST_CASE("a match is found although it overwhelms RE2's automaton") {
  Rules rules = with("a[ab]{200}c", Action::kBlock).rules;
  rules.patterns.push_back({.name = "q", .expression = "b[ab]{200}d"});
  Scanning scanning(rules, Engine::kRe2);
  const std::string body = noise(30000, "ab") + repeat("a", 201) + "c";
  CHECK(Stream(scanning, kOut).end(body).verdict == Verdict::kBlock);
}

TEST_CASE("redaction keeps JSON valid") {
  CHECK(redacted(R"(\d{16})", R"({"n": 4111111111111111, "s": "4111111111111111"})") ==
        R"({"n": 9999999999999999, "s": "****************"})");
  CHECK(redacted(R"("pin":\s*"\w+")", R"({"pin": "abc"})") == R"({"***": "***"})");
  CHECK(redacted("name", R"(["a\name"])") == R"(["a\n***"])");
  CHECK(redacted(R"(\d{4})", R"(["\u1234"])") == R"(["\u0000"])");
  CHECK(redacted(R"(key=[^"]+)", R"(["key=a\"b"])") == R"(["*******b"])");
  CHECK(redacted("true", "data: {\"a\":true,\"b\":\"true\"}\n") ==
        "data: {\"a\":true,\"b\":\"****\"}\n");
  CHECK(redacted(R"(\d{4})", "[info] 1234, {} 1234") == "[info] ****, {} ****");
}

TEST_CASE("dense matches and candidates are all dealt with") {
  const size_t count = 20000;
  Scanning scanning(with("a(.*z)?", Action::kLog).rules);
  CHECK(Stream(scanning, kIn).end(repeat("a ", count)).verdict == Verdict::kPass);
  CHECK(summary(scanning.findings) == "p body log 20000");
  Scanning plain;
  CHECK(Stream(plain, kOut).end(repeat(" sk- AKIA", count) + " " + aws_key()).verdict ==
        Verdict::kBlock);
}

TEST_CASE("a bad pattern is named, with the cure") {
  const auto error = [](const std::string& name, const std::string& expression) {
    const Pattern pattern{.name = name, .expression = expression};
    CHECK_FALSE(Detectors::compile(catalogue(), {{pattern}}).ok());
    return check_pattern(pattern).error().message;
  };
  CHECK(error("p", "(?<=a)b").find("no look-around") != std::string::npos);
  CHECK(error("p", "(\x1B").find('\x1B') == std::string::npos);
  CHECK(error("p", "a*").find("matches the empty text") != std::string::npos);
  CHECK(error("", "a").find("no name") != std::string::npos);
  CHECK(error("secret:p", "a").find("rename") != std::string::npos);
}

TEST_CASE("threads share one set of detectors") {
  const auto detectors =
      Detectors::compile(catalogue(), {with(R"(CUST-\d{8})", Action::kLog).rules.patterns}).take();
  const SecretSet secrets;
  std::vector<Findings> findings(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(findings.size());
    for (Findings& own : findings) {
      threads.emplace_back([inspector = Inspector(*detectors, secrets, own)]() mutable {
        for (int i = 0; i < 500; ++i) inspector.request_text("the customer is CUST-12345678");
      });
    }
  }
  for (const Findings& own : findings) CHECK(summary(own) == "p header log 500");
}

}  // namespace
}  // namespace exeat::inspect::test
