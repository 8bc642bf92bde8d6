#include "inspect/prefilter.h"

#include <fmt/core.h>

#include <string>

namespace exeat::inspect {
namespace {

// Vectorscan reads PCRE over bytes, and RE2 its own dialect over UTF-8. They disagree about '.',
// negated classes, '$', case folding, \v, {01} and more, so Vectorscan is given only expressions
// made of parts for which it matches at least what RE2 does.
std::string common_dialect() {
  constexpr std::string_view kEscape = R"(\\[dwsnrt[:punct:]])";
  constexpr std::string_view kLiteral = R"([\w @#%&=:;,/<>!~'"-])";
  constexpr std::string_view kMember = R"([[:alnum:]]-[[:alnum:]]|[\w @#%&=:;,/.+])";
  constexpr std::string_view kCount = R"((?:0|[1-9]\d*))";
  const std::string atom =
      fmt::format(R"({0}|{1}|\[(?:{0}|{2})+-?\]|\))", kEscape, kLiteral, kMember);
  const std::string repeat = fmt::format(R"((?:[*+?]|\{{{0}(?:,{0}?)?\}})\??)", kCount);
  return fmt::format(R"((?:(?:{})(?:{})?|\((?:\?:)?|\||\\b)+)", atom, repeat);
}

bool suits_vectorscan(const Expression& expression) {
  static const Regex kDialect(common_dialect());
  return kDialect.matches_all_of(expression.text);
}

}  // namespace

Prefilter::Prefilter(const std::vector<Expression>& expressions, Engine engine) {
  std::vector<Expression> offered;
  std::vector<Expression> rest;
  for (const Expression& expression : expressions) {
    const bool offer = engine == Engine::kFastest && suits_vectorscan(expression);
    (offer ? offered : rest).push_back(expression);
    if (offer) offered_ids_.push_back(expression.id);
  }
  vectorscan_ = Vectorscan::compile(offered, Vectorscan::Report::kFirstMatch);
  rest.insert(rest.end(), offered.begin(), offered.end());
  compile_set(rest);
}

void Prefilter::compile_set(const std::vector<Expression>& expressions) {
  std::vector<std::string_view> texts;
  for (const Expression& expression : expressions) {
    set_ids_.push_back(expression.id);
    texts.emplace_back(expression.text);
  }
  // Confirming a single expression is no slower than filtering for it.
  if (texts.size() > 1) set_.emplace(texts);
}

std::vector<Candidate> Prefilter::scan(std::string_view text) const {
  std::vector<Candidate> candidates;
  if (vectorscan_ && !vectorscan_->scan(text, candidates)) {
    for (const size_t id : offered_ids_) candidates.push_back({id});
  }
  if (!set_ids_.empty()) scan_set(text, candidates);
  return candidates;
}

void Prefilter::scan_set(std::string_view text, std::vector<Candidate>& candidates) const {
  if (const auto matched = set_ ? set_->match(text) : std::nullopt) {
    for (const int index : *matched) candidates.push_back({set_ids_[index]});
  } else {
    for (const size_t id : set_ids_) candidates.push_back({id});
  }
}

}  // namespace exeat::inspect
