#include "inspect/regex.h"

#include <re2/re2.h>
#include <re2/set.h>

namespace exeat::inspect {
namespace {

RE2::Options options_for(Regex::Over over) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  if (over == Regex::Over::kBytes) options.set_encoding(RE2::Options::EncodingLatin1);
  return options;
}

// Debian 13's RE2 takes Abseil's own view, to which ours does not convert.
re2::StringPiece piece_of(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

Regex::Regex(std::string_view expression, Over over)
    : compiled_(std::make_unique<const RE2>(piece_of(expression), options_for(over))) {}

Regex::~Regex() = default;

std::string Regex::quote(std::string_view text) { return RE2::QuoteMeta(piece_of(text)); }

const std::string& Regex::error() const { return compiled_->error(); }

bool Regex::matches_all_of(std::string_view text) const {
  return RE2::FullMatch(piece_of(text), *compiled_);
}

std::optional<Span> Regex::search(std::string_view text, Span within) const {
  re2::StringPiece match;
  if (!compiled_->Match(piece_of(text), within.begin, within.end, RE2::UNANCHORED, &match, 1)) {
    return std::nullopt;
  }
  return Span{0, match.size()}.shifted(match.data() - text.data());
}

std::optional<size_t> Regex::end_of_match(std::string_view text, size_t begin) const {
  re2::StringPiece match;
  if (!compiled_->Match(piece_of(text), begin, text.size(), RE2::ANCHOR_START, &match, 1)) {
    return std::nullopt;
  }
  return begin + match.size();
}

struct RegexSet::Compiled {
  RE2::Set set{options_for(Regex::Over::kUtf8), RE2::UNANCHORED};
};

RegexSet::RegexSet(const std::vector<std::string_view>& expressions) {
  auto compiled = std::make_unique<Compiled>();
  for (const std::string_view expression : expressions) {
    if (compiled->set.Add(piece_of(expression), nullptr) < 0) return;
  }
  if (compiled->set.Compile()) compiled_ = std::move(compiled);
}

RegexSet::~RegexSet() = default;

std::optional<std::vector<int>> RegexSet::match(std::string_view text) const {
  if (!compiled_) return std::nullopt;
  std::vector<int> matched;
  RE2::Set::ErrorInfo error{RE2::Set::kNoError};
  // A set that runs out of memory also answers "no match".
  if (!compiled_->set.Match(piece_of(text), &matched, &error) && error.kind != RE2::Set::kNoError) {
    return std::nullopt;
  }
  return matched;
}

}  // namespace exeat::inspect
