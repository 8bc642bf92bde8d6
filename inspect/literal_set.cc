#include "inspect/literal_set.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <span>
#include <utility>

#include "base/ascii.h"
#include "inspect/regex.h"

namespace exeat::inspect {
namespace {

// In less, a call of Vectorscan does not pay.
constexpr size_t kShortestScan = 128;

}  // namespace

// Of four bytes, whatever their letter case.
inline size_t LiteralSet::hash_at(const char* bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return ((word | 0x20202020U) * 0x9E3779B1U) >> (32 - kHashBits);
}

inline bool LiteralSet::Literal::starts(std::string_view bytes) const {
  if (any_case) return starts_with_ignoring_case(bytes, text);
  // Most literals are this short, and a comparison of a fixed size needs no call.
  return std::memcmp(bytes.data(), text.data(), kShortest) == 0 &&
         (text.size() == kShortest || bytes.starts_with(text));
}

void LiteralSet::add(std::string text, bool any_case, size_t id) {
  longest_ = std::max(longest_, text.size());
  const auto link = static_cast<uint16_t>(literals_.size() + 1);
  const uint16_t next = std::exchange(first_[hash_at(text.data())], link);
  literals_.push_back({std::move(text), any_case, id, next});
}

void LiteralSet::compile(size_t ending_bytes) {
  std::map<std::string, std::vector<size_t>> endings;
  for (size_t i = 0; i < literals_.size(); ++i) {
    const Literal& literal = literals_[i];
    const std::string ending =
        Regex::quote(literal.text.substr(step_back(literal.text.size(), ending_bytes)));
    endings[literal.any_case ? "(?i)" + ending : ending].push_back(i);
  }
  std::vector<Expression> expressions;
  for (auto& [expression, positions] : endings) {
    expressions.push_back({expression, by_ending_.size()});
    by_ending_.push_back(std::move(positions));
  }
  vectorscan_ = Vectorscan::compile_all(std::move(expressions));
}

void LiteralSet::find(std::string_view text, Span starts, std::vector<Candidate>& hits) const {
  if (starts.size() < kShortestScan || !scan(text, starts, hits)) look_up(text, starts, hits);
}

bool LiteralSet::scan(std::string_view text, Span starts, std::vector<Candidate>& hits) const {
  const std::string_view part = text.substr(starts.begin, starts.size() + longest_);
  std::vector<Candidate> endings;
  if (!vectorscan_ || !vectorscan_->scan(part, endings)) return false;
  for (const Candidate ending : endings) {
    for (const size_t position : by_ending_[ending.id]) {
      const Literal& literal = literals_[position];
      if (literal.text.size() > ending.end) continue;
      const size_t begin = ending.end - literal.text.size();
      if (begin < starts.size() && literal.starts(part.substr(begin))) {
        hits.push_back({literal.id, starts.begin + ending.end});
      }
    }
  }
  return true;
}

void LiteralSet::look_up(std::string_view text, Span starts, std::vector<Candidate>& hits) const {
  const size_t end = std::min(starts.end, step_back(text.size(), kShortest - 1));
  // Places are gathered without a branch, which a dense text would make unpredictable.
  std::array<uint8_t, 256> places;
  for (size_t base = starts.begin; base < end; base += places.size()) {
    const size_t size = std::min(places.size(), end - base);
    const char* const bytes = &text[base];
    const uint16_t* const first = first_.data();
    size_t count = 0;
    for (size_t i = 0; i < size; ++i) {
      places[count % places.size()] = static_cast<uint8_t>(i);
      count += first[hash_at(bytes + i)] != 0 ? 1 : 0;
    }
    for (const uint8_t place : std::span(places).first(count)) {
      for (size_t link = first[hash_at(bytes + place)]; link != 0;) {
        const Literal& literal = literals_[link - 1];
        link = literal.next;
        if (!literal.starts(text.substr(base + place))) continue;
        hits.push_back({literal.id, base + place + literal.text.size()});
      }
    }
  }
}

}  // namespace exeat::inspect
