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

bool leads_a_run(const PrefixIndex::Literal& literal) {
  const std::string& text = literal.text;
  const size_t lead = text.rend() - std::find_if_not(text.rbegin(), text.rend(), is_base64);
  return lead <= kLeadBytes && text.size() - lead + literal.digits_after >= kRunLength;
}

}  // namespace

PrefixIndex::PrefixIndex(const std::vector<Literal>& literals, Engine engine) {
  for (size_t id = 0; id < literals.size(); ++id) {
    const Literal& literal = literals[id];
    (leads_a_run(literal) ? at_runs_ : anywhere_).add(literal.text, literal.any_case, id);
  }
  if (engine != Engine::kFastest) return;
  at_runs_.compile();
  anywhere_.compile();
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
      stretch.begin = run->begin - kLeadBytes;
    }
    stretch.end = run->end + 1 - kRunLength;
  }
  search_stretch();
}

}  // namespace exeat::inspect
