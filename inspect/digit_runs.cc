#include "inspect/digit_runs.h"

#include "inspect/vector/byte_finder.h"

namespace exeat::inspect {
namespace {

// Few enough for the allocator's fast path.
constexpr size_t kUsualRuns = 60;

template <typename Take>
void for_each_run(std::string_view text, ByteClass kind, size_t shortest, const Take& take) {
  ByteFinder finder(text, kind, shortest);
  for (Span run; (run.begin = finder.next_run(run.end)) < text.size();) {
    run.end = finder.end_of_run(run.begin);
    take(run);
  }
}

}  // namespace

std::vector<Span> find_base64_runs(std::string_view text) {
  std::vector<Span> runs;
  for_each_run(text, ByteClass::kBase64, kShortestBase64Run, [&runs](Span run) {
    if (runs.empty()) runs.reserve(kUsualRuns);
    runs.push_back(run);
  });
  return runs;
}

std::vector<Span> find_hex_runs(std::string_view text, std::span<const Span> base64_runs) {
  const auto counts = [text](Span run) {
    return run.size() >= kShortestHexRun || run.end == text.size();
  };
  std::vector<Span> runs;
  for (auto next = base64_runs.begin(); next != base64_runs.end();) {
    Span stretch = *next++;
    if (!counts(stretch)) continue;
    // Neighbours, such as wrapped lines, share the cost of starting a search.
    for (; next != base64_runs.end() && next->begin <= stretch.end + kBlockBytes; ++next) {
      stretch.end = next->end;
    }
    for_each_run(stretch.of(text), ByteClass::kHex, kShortestHexRun, [&](Span run) {
      if (counts(run.shifted(stretch.begin))) runs.push_back(run.shifted(stretch.begin));
    });
  }
  return runs;
}

}  // namespace exeat::inspect
