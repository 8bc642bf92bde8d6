#include "inspect/prefix_index.h"

#include <algorithm>

#include "inspect/alphabet.h"

namespace exeat::inspect {
namespace {

constexpr size_t kRunLength = 20;
// How far before its run a literal may start, as "hvs." does.
constexpr size_t kLeadBytes = 12;
// Runs that are this close, such as the lines of a key, are searched as one.
constexpr size_t kGapBytes = 48;

// Up to its last byte that is no digit.
size_t lead_of(std::string_view text) {
  return text.rend() - std::find_if_not(text.rbegin(), text.rend(), is_base64);
}

}  // namespace

PrefixIndex::PrefixIndex(const std::vector<Literal>& literals, Engine engine) {
  for (size_t id = 0; id < literals.size(); ++id) {
    const Literal& literal = literals[id];
    const size_t lead = lead_of(literal.text);
    const bool leads_a_run =
        lead <= kLeadBytes && literal.text.size() - lead + literal.digits_after >= kRunLength;
    (leads_a_run ? at_runs_ : anywhere_).add(literal.text, literal.any_case, id);
    if (leads_a_run && lead > 0) joints_.set(static_cast<uint8_t>(literal.text[lead - 1]));
  }
  if (engine != Engine::kFastest) return;
  at_runs_.compile(std::string::npos);
  // Many end alike, as in "s://", and Vectorscan is half as fast again with under 32 literals.
  anywhere_.compile(kShortest);
}

void PrefixIndex::find(const Window& window, Span starts, std::vector<Candidate>& hits) const {
  hits.clear();
  anywhere_.find(window.text, starts, hits);

  Span stretch{starts.begin, starts.begin};
  const auto search_stretch = [&] {
    stretch.end = std::min(stretch.end, starts.end);
    if (stretch.begin < stretch.end) at_runs_.find(window.text, stretch, hits);
  };
  auto run = std::ranges::upper_bound(window.runs, starts.begin, {}, &Span::end);
  for (; run != window.runs.end() && run->begin < starts.end + kLeadBytes; ++run) {
    if (run->size() < kRunLength) continue;
    if (run->begin > stretch.end + kGapBytes) {
      search_stretch();
      const bool may_have_lead = joints_[static_cast<uint8_t>(window.text[run->begin - 1])];
      stretch.begin = run->begin - (may_have_lead ? kLeadBytes : 0);
    }
    stretch.end = run->end + 1 - kRunLength;
  }
  search_stretch();
}

}  // namespace exeat::inspect
