#include <doctest/doctest.h>

#include <algorithm>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/text.h"
#include "tests/inspect/harness.h"

namespace exeat::inspect::test {
namespace {

constexpr std::string_view kOnce = "secret:key body redact 1";

std::string as_json_text(std::string_view text) {
  std::string quoted;
  append_json_string(quoted, text);
  return quoted.substr(1, quoted.size() - 2);
}

std::string escape_each(std::string_view bytes, std::string_view introducer) {
  std::string text;
  for (const char c : bytes) text.append(introducer).append(to_hex({&c, 1}));
  return text;
}

std::vector<std::string> spellings_of_key() {
  const std::string key(kKey);
  const std::string percent = percent_encode(key);
  return {key,
          replaced(key, "/", "\\/"),
          replaced(key, "+", "\\u002B"),
          escape_each(key, "\\u00"),
          percent,
          replaced(percent, "%2F", "/"),
          replaced(replaced(percent, "%2B", "%2b"), "~", "%7e"),
          escape_each(key, "%"),
          to_hex(key),
          to_upper(to_hex(key))};
}

// Every byte from the eighth of `form` on is masked, and nothing around it has changed.
void check_masked(const Replay& replay, const std::string& form, size_t may_leave = 7) {
  replay.each("a \"" + form + "\" z", [&](const Outcome& outcome) {
    return outcome.verdict == Verdict::kPass && outcome.findings == kOnce &&
           outcome.out.size() == form.size() + 6 && outcome.out.starts_with("a \"") &&
           outcome.out.ends_with(stars(form.size() - may_leave) + "\" z");
  });
}

TEST_CASE("a secret is blocked on its way out in every spelling") {
  for (const std::string& form : spellings_of_key()) {
    Replay{}.blocks("a \"" + form + "\" z", "secret:key", 3 + 7);
    Replay{}.blocks(form, "secret:key", 7);
  }
}

TEST_CASE("an echoed secret is masked at the same length in every spelling") {
  for (const std::string& form : spellings_of_key()) {
    check_masked({.direction = kIn}, form);
    Scanning scanning;
    CHECK(Stream(scanning, kIn).end("<" + form + ">").out == "<" + stars(form.size()) + ">");
  }
}

TEST_CASE("base64 is masked at each alignment, with the characters that share bits") {
  for (size_t before = 6; before < 9; ++before) {
    for (size_t cut = 0; cut < 3; ++cut) {
      const std::string key = std::string(kKey.substr(cut)) + "?>?>?~~~";
      const std::string encoded = to_base64(repeat("u", before) + key + ":and more");
      const size_t first = before * 8 / 6;
      const size_t count = ((((before + key.size()) * 8) + 5) / 6) - first;
      const Replay replay{.rules = {.secrets = {key}}, .direction = kIn};
      for (const std::string& text : {encoded, replaced(replaced(encoded, "+", "-"), "/", "_")}) {
        replay.becomes(text, std::string(text).replace(first, count, stars(count)), kOnce);
      }
    }
  }
}

TEST_CASE("Basic credentials are found behind escapes too") {
  for (const std::string& pair : {"user:" + std::string(kKey), std::string(kKey) + ":x"}) {
    const std::string basic = to_base64(pair);
    Replay{}.blocks("Basic " + basic, "secret:key", 6 + 7);
    Replay{}.blocks(escape_each(basic, "%"), "secret:key", 7);
    Replay{}.blocks(escape_each(basic, "\\u00"), "secret:key", 7);
  }
}

TEST_CASE("a mask never takes the quote after a cut-off base64 secret") {
  const std::string text = to_base64(kKey).substr(0, kKey.size() * 8 / 6);
  check_masked({.direction = kIn}, text);
}

TEST_CASE("a cut inside an escape leaves no stray backslash") {
  const Replay replay{.rules = {.secrets = {"a/" + letters(20)}}, .direction = kIn};
  replay.each(R"(["a\/)" + letters(20) + R"("])",
              [](const Outcome& outcome) { return outcome.out.ends_with(stars(22) + "\"]"); });
}

TEST_CASE("secrets of every length are found at every position") {
  for (size_t size = kMinSecretBytes; size <= 60; ++size) {
    const std::string key = letters(size);
    Scanning scanning({.secrets = {key}});
    for (size_t lead = 0; lead < 34; ++lead) {
      const std::string padding = repeat(" ", lead);
      CHECK(Stream(scanning, kIn).end(padding + key).out == padding + stars(size));
    }
  }
}

TEST_CASE("near misses, short values and other letter cases pass") {
  const std::string key(kKey);
  Replay{}.passes(key.substr(1) + " " + key.substr(0, key.size() - 1) + " " + to_lower(key));
  Replay{}.passes(replaced(key, "7", "8"));
  Replay{.rules = {.secrets = {"elevenbytes"}}}.passes("elevenbytes");
}

TEST_CASE("each echo is counted once, wherever it stands in a long body") {
  const std::string body = repeat("words and more ", 50) + "data:begins=KEY,KEY" +
                           repeat("\\/%2F ", 500) + "data:begins=ESCAPED\n";
  const std::string escaped = percent_encode(kKey);
  Replay{.direction = kIn}.becomes(
      replaced(replaced(body, "KEY", kKey), "ESCAPED", escaped),
      replaced(replaced(body, "KEY", stars(kKey.size())), "ESCAPED", stars(escaped.size())),
      "secret:key body redact 3");
}

TEST_CASE("a secret may hold any bytes") {
  const std::string phrase = "open \"sesame\"\n\\ caf\xC3\xA9 \xF0\x9F\x94\x91 100%41 lastword";
  const Replay replay{.rules = {.secrets = {phrase}}, .direction = kIn};
  check_masked(replay, phrase, phrase.size() - 1);
  check_masked(replay, as_json_text(phrase), as_json_text(phrase).size() - 1);
  check_masked(replay, percent_encode(phrase));
  check_masked(replay, replaced(percent_encode(phrase), "%20", "+"));

  const std::string binary = noise(32) + '\0';
  const Replay raw{.rules = {.secrets = {binary}}};
  raw.blocks(binary, "secret:key", binary.size() - 1);
  raw.blocks(to_base64(binary), "secret:key", 7);
  raw.blocks(escape_each(binary, "\\u00"), "secret:key", 7);
}

TEST_CASE("a secret of 64 KiB is stopped at its first piece") {
  const std::string key = letters(size_t{64} << 10);
  Scanning scanning({.secrets = {key}});
  for (const std::string& form : {key, to_hex(key), to_base64(key), escape_each(key, "\\u00")}) {
    Stream out(scanning, kOut);
    CHECK(out.dribble(form).verdict == Verdict::kBlock);
    CHECK(out.out.size() <= 7);
    const std::string echo = Stream(scanning, kIn).dribble(form, 1000).end().out;
    CHECK(echo.size() == form.size());
    CHECK(echo.find_first_not_of("*=") == std::string::npos);
  }
}

TEST_CASE("a secret that repeats itself is masked in a run of any length") {
  Scanning scanning({.secrets = {repeat("k", 5000)}});
  const std::string run = repeat("k", 20000);
  CHECK(Stream(scanning, kIn).dribble(run, 999).end().out == stars(run.size()));
}

TEST_CASE("what is held back does not depend on any secret") {
  Scanning right;
  Scanning wrong({.secrets = {letters(900), "with some spaces"}});
  for (size_t size = 1; size < kKey.size(); ++size) {
    const std::string guess = "x " + std::string(kKey.substr(0, size));
    const size_t left = size < 8 ? guess.size() : 2;
    CHECK(Stream(right, kIn).send(guess).out.size() == left);
    CHECK(Stream(wrong, kIn).send(guess).out.size() == left);
  }
}

TEST_CASE("an event passes as soon as it ends") {
  Scanning scanning;
  for (const Direction direction : {kIn, kOut}) {
    Stream stream(scanning, direction);
    std::string sent;
    for (const char* event : {"data: abcdefghijkl\n\n", "{\"n\":123456789}", "\"abcdefghijk\"",
                              "abcdefghijk ", "[1,2,3,4,5,6]", "<message-end/>", "short"}) {
      sent += event;
      CHECK(stream.send(event).out == sent);
    }
  }
}

TEST_CASE("an endless run is held back only up to a bound") {
  Scanning scanning;
  Stream stream(scanning, kOut);
  const std::string run = repeat("a", size_t{1} << 20);
  CHECK(stream.dribble(run, 3000).out.size() == run.size() - kMaxHeldRun);
  CHECK(stream.scanner.footprint() < 8 * kMaxHeldRun);
  CHECK(stream.dribble(kKey).verdict == Verdict::kBlock);
  CHECK(stream.out.size() < run.size());
}

TEST_CASE("clean bytes reach the sink without a copy") {
  struct Sink final : ByteSink {
    void write(std::string_view bytes) override { views.push_back(bytes); }
    std::vector<std::string_view> views;
  } sink;
  Scanning scanning;
  BodyScanner scanner(scanning.inspector(), kOut, "");
  const std::string body = repeat("some text\n", 1000);
  CHECK(scanner.feed(body, false, sink) == Verdict::kPass);
  CHECK(scanner.feed(body, true, sink) == Verdict::kPass);
  REQUIRE(sink.views.size() == 2);
  CHECK(std::ranges::all_of(sink.views, [&](auto view) { return view.data() == body.data(); }));
}

TEST_CASE("with nothing to look for, nothing is held") {
  Scanning scanning({.secrets = {}});
  CHECK(Stream(scanning, kIn).send("abcdefghijklmnop").out == "abcdefghijklmnop");
}

}  // namespace
}  // namespace exeat::inspect::test
