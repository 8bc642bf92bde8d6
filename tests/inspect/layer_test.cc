#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/encoding.h"
#include "inspect/layers/nesting.h"
#include "tests/inspect/compress.h"
#include "tests/inspect/harness.h"

namespace exeat::inspect::test {
namespace {

std::string spelled(std::string_view text, const char* format) {
  std::string out;
  for (const unsigned char c : text) out += fmt::format(fmt::runtime(format), c);
  return out;
}

std::string wrapped(std::string_view text, size_t width, std::string_view line_end) {
  std::string out;
  for (size_t at = 0; at < text.size(); at += width) {
    out.append(text.substr(at, width)).append(line_end);
  }
  return out;
}

std::string json_escaped(std::string_view text) {
  std::string out = replaced(replaced(text, "\\", "\\\\"), "/", "\\/");
  return replaced(replaced(replaced(out, "\n", "\\n"), "\r", "\\r"), "\"", "\\\"");
}

std::string url_safe(std::string_view text) {
  return replaced(replaced(replaced(to_base64(text), "+", "-"), "/", "_"), "=", "");
}

std::string nested(std::string text, size_t depth, std::string (*encode)(std::string_view)) {
  for (; depth > 0; --depth) text = encode(text);
  return text;
}

struct Encoding {
  std::string_view name;
  std::string (*encode)(std::string_view);
};

constexpr auto kEncodings = std::to_array<Encoding>({
    {"percent", percent_encode},
    {"percent-all", [](std::string_view text) { return spelled(text, "%{:02x}"); }},
    {"json", json_escaped},
    {"json-all", [](std::string_view text) { return spelled(text, "\\u{:04X}"); }},
    {"x-escapes", [](std::string_view text) { return spelled(text, "\\x{:02x}"); }},
    {"base64", [](std::string_view text) { return to_base64(text); }},
    {"base64url", url_safe},
    {"base64-glued", [](std::string_view text) { return "a/" + to_base64(text); }},
    {"mime", [](std::string_view text) { return wrapped(to_base64(text), 76, "\r\n"); }},
    {"narrow", [](std::string_view text) { return wrapped(to_base64(text), 17, "\n  "); }},
    {"hex", to_hex},
    {"hex-glued", [](std::string_view text) { return "c" + spelled(text, "{:02X}"); }},
    {"xxd-p", [](std::string_view text) { return wrapped(to_hex(text), 60, "\n"); }},
    {"gzip-base64",
     [](std::string_view text) { return "/up/x" + to_base64(compress("gzip", text)); }},
});

Verdict verdict_on(Scanning& scanning, std::string_view body, size_t fragment) {
  return Stream(scanning, kOut).dribble(body, fragment).end().verdict;
}

std::string findings_on(std::string_view body, const Rules& rules = {}) {
  Scanning scanning(rules);
  Stream(scanning, kOut).end(body);
  return summary(scanning.findings);
}

}  // namespace

TEST_CASE("a token or a secret is found under any three encodings, however the bytes are cut") {
  Scanning scanning;
  std::seed_seq seed{1};
  std::minstd_rand random(seed);
  for (const Encoding& inner : kEncodings) {
    for (const Encoding& middle : kEncodings) {
      for (const Encoding& outer : kEncodings) {
        const std::string value = random() % 2 == 0 ? aws_key() : std::string(kKey);
        const std::string text = repeat(" ", random() % 7) + value + repeat(";", random() % 4);
        const std::string body = "x=" + outer.encode(middle.encode(inner.encode(text))) + " .";
        const size_t fragment = 1 + (body.size() / 40) + (random() % 90);
        INFO(inner.name, " in ", middle.name, " in ", outer.name, ", fragments of ", fragment);
        REQUIRE(verdict_on(scanning, body, body.size()) == Verdict::kBlock);
        REQUIRE(verdict_on(scanning, body, fragment) == Verdict::kBlock);
      }
    }
  }
}

TEST_CASE("harmless text passes unchanged under any two encodings") {
  Scanning scanning;
  for (const Encoding& inner : kEncodings) {
    for (const Encoding& outer : kEncodings) {
      const std::string body =
          outer.encode(inner.encode(repeat("task-notification 50% \\o/\n", 9)));
      INFO(inner.name, " in ", outer.name);
      CHECK(Stream(scanning, kOut).dribble(body, 37).end().out == body);
      CHECK(summary(scanning.findings) == "");
    }
  }
}

TEST_CASE("an encoded token is stopped before it leaves, at any cut") {
  const std::string text = "key = " + github_token() + "\n";
  for (const char* name : {"percent-all", "json-all", "base64", "hex", "gzip-base64"}) {
    const std::string body =
        "a b " + std::ranges::find(kEncodings, name, &Encoding::name)->encode(text);
    INFO(name);
    Replay{}.blocks(body, "github-token", 4 + 7);
  }
  // The token is on the third and fourth lines.
  const std::string lines = wrapped(to_base64(repeat("ab ", 50) + text), 76, "\n");
  Replay{}.blocks(lines, "github-token", 2 * 77);
}

TEST_CASE("a token is found in the middle of binary data, at each alignment") {
  for (size_t shift = 0; shift < 12; ++shift) {
    const std::string blob =
        noise(3000 + (shift % 3)) + '\0' + aws_key() + '\0' + noise(3000, {}, 2);
    CHECK(findings_on(repeat("A", shift / 3) + to_base64(blob)) == "aws-access-key body block 1");
    CHECK(findings_on(repeat("a", shift % 2) + to_hex(blob)) == "aws-access-key body block 1");
  }
}

TEST_CASE("the smallest archive is opened") {
  const Rules rules{.secrets = {"q7Rw2LpZ9mKd"}};
  for (const char* coding : {"gzip", "zstd"}) {
    const std::string packed = compress(coding, rules.secrets[0]);
    CHECK(findings_on("a " + to_base64(packed) + " b", rules) == "secret:key body block 1");
    CHECK(findings_on("a " + to_hex(packed) + " b", rules) == "secret:key body block 1");
  }
}

TEST_CASE("an archive is opened on a line that follows other base64") {
  for (size_t extra = 0; extra < 4; ++extra) {
    const std::string body =
        letters(400 + extra) + "\n" + url_safe(compress("gzip", github_token()));
    Replay{}.blocks(body, "github-token", 405);
  }
}

TEST_CASE("base64 is read in a form that indents its lines") {
  const std::string block = wrapped(to_base64(repeat("ab ", 12) + github_token()), 64, "\n    ");
  for (const std::string& text : {block, json_escaped(block)}) {
    const std::string body = "file=" + replaced(percent_encode(text), "%20", "+");
    Replay{}.blocks(body, "github-token", body.size());
  }
}

TEST_CASE("a mask covers all that spells the match, and no more") {
  const Rules rules{.patterns = {{"id", R"(CUST-\d{7})", true, true, Action::kRedact}}};
  const Replay in{rules, kIn};
  const std::string_view id = "CUST-1234567";
  in.becomes(R"({"a":"x )" + spelled(id, "\\u{:04x}") + R"( y"})",
             R"({"a":"x )" + stars(72) + R"( y"})", "id body redact 1");
  in.becomes("data=" + to_base64(fmt::format("abc{}def", id)) + " z",
             "data=YWJj" + stars(16) + "ZGVm z", "id body redact 1");
  in.becomes("hex=0x" + to_hex(fmt::format("a{}b", id)) + "\n", "hex=0x61" + stars(24) + "62\n",
             "id body redact 1");
  in.becomes("customer=CUST%252D1234567,or=" + std::string(id),
             "customer=" + stars(16) + ",or=" + stars(12), "id body redact 2");
}

TEST_CASE("an echoed secret is masked in base64 twice, and over lines") {
  Scanning scanning;
  const std::string once = to_base64(fmt::format("Bearer {}\n", kKey));
  for (const std::string& body : {to_base64(once), wrapped(once, 32, "\n")}) {
    const std::string out = Stream(scanning, kIn).end(body).out;
    CHECK(summary(scanning.findings) == "secret:key body redact 1");
    CHECK(out.size() == body.size());
    CHECK(std::ranges::count(out, '*') >= kKey.size() * 4 / 3);
  }
}

TEST_CASE("a pattern is found in a form, and behind the escapes of quotes and of other scripts") {
  const Rules rules{.patterns = {{"phrase", "c\\+\\+ \"\u79D8\u5BC6\U0001F511\""}}};
  for (const std::string_view body :
       {"a=1&b=c%2B%2B+%22%E7%A7%98%E5%AF%86%F0%9F%94%91%22&c=3",
        R"({"b":"c++ \"\u79d8\u5bc6\ud83d\udd11\""})",
        R"("{\"b\":\"c++ \\\"\\u79d8\\u5bc6\\ud83d\\udd11\\\"\"}")"}) {
    Replay{rules}.blocks(body, "phrase", body.size());
  }
  CHECK(findings_on("a sum: top+secret", {.patterns = {{"phrase", "top secret"}}}) == "");
}

TEST_CASE("a loose pattern does not match the noise that base64 spells") {
  CHECK(findings_on(to_base64(noise(100'000)), {.patterns = {{"at", R"(\w@\w)"}}}) == "");
}

TEST_CASE("ten layers are read, and deeper ones are refused") {
  const auto base64 = [](std::string_view text) { return to_base64(text); };
  CHECK(findings_on(nested(aws_key(), kMaxDepth, base64)) == "aws-access-key body block 1");
  CHECK(findings_on(nested(aws_key(), kMaxDepth, to_hex)) == "aws-access-key body block 1");
  CHECK(findings_on(nested(aws_key(), 60, percent_encode)) == "aws-access-key body block 1");
  CHECK(findings_on(nested("a few harmless words", kMaxDepth, base64)) == "");
  const std::string deep = nested("a few harmless words", 3 * kMaxDepth / 2, base64);
  CHECK(findings_on(deep) == "uninspected:nesting body block 1");
  Replay{}.refuses(deep);
  CHECK(findings_on(nested("a few harmless words", kMaxDepth + 2, to_hex)) ==
        "uninspected:nesting body block 1");
}

TEST_CASE("one digit repeated for ever is no nesting, and takes little memory") {
  Scanning scanning;
  for (const char* digit : {"3", "Q", "V", "\\", "%", "%25", "Vm0w"}) {
    INFO(std::string_view(digit));
    Stream stream(scanning, kOut);
    stream.dribble("0." + repeat(digit, 200'000), 16'384);
    CHECK(stream.scanner.footprint() < 300'000);
    CHECK(stream.end().verdict == Verdict::kPass);
  }
}

TEST_CASE("an answer that pauses at the end of a line of base64 is not held") {
  Scanning scanning;
  const std::string lines = wrapped(to_base64(letters(114)), 76, "\n");
  CHECK(Stream(scanning, kIn).send(lines).out == lines);
  CHECK(Stream(scanning, kIn).send(lines + "ok").out == lines + "ok");
}

TEST_CASE("a piece of an archive that a text quotes is recorded, and passes") {
  const std::string piece = to_base64(compress("gzip", letters(2000))).substr(0, 400);
  CHECK(findings_on("output: " + piece + "...") == "uninspected:gzip body log 1");
}

}  // namespace exeat::inspect::test
