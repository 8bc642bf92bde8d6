#include "tests/inspect/harness.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <deque>
#include <random>

#include "base/text.h"
#include "config/catalogue.h"
#include "inspect/imprint.h"

namespace exeat::inspect::test {
namespace {

// Longer bodies are cut at evenly spread offsets.
constexpr size_t kMaxCuts = 1500;

SecretSet make_secrets(const std::vector<std::string>& values, bool as_imprints) {
  std::deque<Secret> secrets;
  std::deque<Imprint> imprints;
  std::vector<NamedSecret> named;
  named.reserve(values.size());
  for (const std::string& value : values) {
    named.push_back(as_imprints ? NamedSecret{.name = "key",
                                              .imprint = &imprints.emplace_back(Imprint::of(value))}
                                : NamedSecret{"key", &secrets.emplace_back(value)});
  }
  return SecretSet(named);
}

std::string excerpt(std::string_view text) { return printable(text.substr(0, 300)); }

}  // namespace

std::string noise(size_t size, std::string_view alphabet, unsigned seed) {
  std::mt19937 random(seed);
  std::string text(size, '\0');
  for (char& c : text) {
    c = alphabet.empty() ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
  }
  return text;
}

std::string letters(size_t size, unsigned seed) {
  return noise(size, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", seed);
}

std::string repeat(std::string_view text, size_t times) {
  std::string result;
  for (size_t i = 0; i < times; ++i) result += text;
  return result;
}

std::string stars(size_t count) { return repeat("*", count); }

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result(text);
  for (size_t at = 0; (at = result.find(from, at)) != std::string::npos; at += to.size()) {
    result.replace(at, from.size(), to);
  }
  return result;
}

std::string github_token() { return "ghp_" + letters(36); }
std::string aws_key() { return "AKIA" + noise(16, "ABCDEFGHIJKLMNOP234567"); }

std::string summary(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("{}{} {} {} {}", text.empty() ? "" : "; ", finding.detector,
                        name_of(finding.part), name_of(finding.action), finding.count);
  }
  return text;
}

const Catalogue& catalogue(Engine engine) {
  if (engine == Engine::kFastest) return **config::built_in_detectors();
  static const Catalogue kPortable(config::read_detectors(config::detector_files()).take(), engine);
  return kPortable;
}

Scanning::Scanning(const Rules& rules, Engine engine)
    : detectors_(Detectors::compile(catalogue(engine), {rules.patterns, rules.choices}).take()),
      secrets_(make_secrets(rules.secrets, rules.has_only_imprints)) {}

Stream::Stream(Scanning& scanning, Direction direction, std::string_view coding)
    : scanner(scanning.inspector(), direction, coding) {
  scanning.findings.clear();
}

Stream& Stream::send(std::string_view bytes) {
  // In a block of its own, so that a sanitizer sees a read past its end, or a view that is kept.
  const std::vector<char> copy(bytes.begin(), bytes.end());
  if (verdict == Verdict::kPass) verdict = scanner.feed({copy.data(), copy.size()}, false, *this);
  return *this;
}

Stream& Stream::dribble(std::string_view bytes, size_t size) {
  for (size_t at = 0; at < bytes.size(); at += size) send(bytes.substr(at, size));
  return *this;
}

Stream& Stream::end(std::string_view bytes) {
  if (verdict == Verdict::kPass) verdict = scanner.feed(bytes, true, *this);
  return *this;
}

void Replay::each(std::string_view body,
                  const std::function<bool(const Outcome&)>& expected) const {
  for (const Engine engine : {Engine::kFastest, Engine::kRe2}) {
    // So every case also shows that a secret's imprint finds just what the secret does.
    Rules varied = rules;
    varied.has_only_imprints = engine == Engine::kRe2;
    Scanning scanning(varied, engine);
    const auto check = [&](const Stream& stream, std::string_view how, size_t where) {
      const Outcome outcome{stream.verdict, stream.out, summary(scanning.findings)};
      if (expected(outcome)) return;
      FAIL(fmt::format("engine {}, {} {}: verdict {} [{}] {}\n in: {}\nout: {} ({} bytes)",
                       static_cast<int>(engine), how, where, static_cast<int>(stream.verdict),
                       outcome.findings, stream.scanner.failure(), excerpt(body),
                       excerpt(stream.out), stream.out.size()));
    };
    check(Stream(scanning, direction, coding).end(body), "whole", body.size());
    for (const size_t size : {1, 2, 3, 5, 7, 8, 13, 31, 64, 257, 600, 1025, 4096, 16384}) {
      check(Stream(scanning, direction, coding).dribble(body, size).end(), "fragments of", size);
    }
    for (size_t cut = 0; cut <= body.size(); cut += 1 + (body.size() / kMaxCuts)) {
      Stream stream(scanning, direction, coding);
      check(stream.send(body.substr(0, cut)).end(body.substr(cut)), "cut at", cut);
    }
  }
}

void Replay::becomes(std::string_view body, std::string_view out, std::string_view findings) const {
  each(body, [&](const Outcome& outcome) {
    return outcome.verdict == Verdict::kPass && outcome.out == out && outcome.findings == findings;
  });
}

void Replay::blocks(std::string_view body, std::string_view detector, size_t may_leave) const {
  const std::string finding = fmt::format("{} body block 1", detector);
  each(body, [&](const Outcome& outcome) {
    return outcome.verdict == Verdict::kBlock && outcome.findings == finding &&
           body.substr(0, may_leave).starts_with(outcome.out);
  });
}

void Replay::refuses(std::string_view body) const {
  each(body, [body](const Outcome& outcome) {
    return outcome.verdict == Verdict::kUninspectable && body.starts_with(outcome.out);
  });
}

}  // namespace exeat::inspect::test
