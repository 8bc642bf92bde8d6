#include <re2/set.h>

#include <ctime>

#include "bench/scan/driver.h"
#include "inspect/body_scanner.h"

namespace exeat::bench {
namespace {

using inspect::Direction;

// A TLS record.
constexpr size_t kFragmentBytes = size_t{16} << 10U;

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Result<double> time_engine(const inspect::Detectors& detectors, const inspect::SecretSet& secrets,
                           Direction direction, std::string_view body) {
  inspect::Findings findings;
  Discard sink;
  const double start = cpu_seconds();
  inspect::BodyScanner scanner({detectors, secrets, findings}, direction, "");
  for (size_t at = 0; at < body.size(); at += kFragmentBytes) {
    const bool last = at + kFragmentBytes >= body.size();
    if (scanner.feed(body.substr(at, kFragmentBytes), last, sink) != inspect::Verdict::kPass) {
      return fail("the body was stopped at byte {} by {}, so it has no speed", at,
                  findings.back().detector);
    }
  }
  return cpu_seconds() - start;
}

Result<double> time_set(const RE2::Set& set, std::string_view body) {
  std::vector<int> matched;
  const double start = cpu_seconds();
  for (size_t at = 0; at < body.size(); at += kFragmentBytes) {
    RE2::Set::ErrorInfo error{RE2::Set::kNoError};
    const std::string_view fragment = body.substr(at, kFragmentBytes);
    set.Match({fragment.data(), fragment.size()}, &matched, &error);
    if (error.kind != RE2::Set::kNoError) return fail("RE2::Set ran out of memory");
  }
  return cpu_seconds() - start;
}

// Of the detectors that look at a request by default.
Result<RE2::Set> make_set(const inspect::Catalogue& catalogue) {
  RE2::Set set(RE2::Latin1, RE2::UNANCHORED);
  for (const inspect::CatalogueEntry& entry : catalogue.entries()) {
    std::string error;
    if (holds_credentials(entry.group) && set.Add(entry.expression(), &error) < 0) {
      return fail("RE2 refuses {}: {}", entry.name, error);
    }
  }
  if (!set.Compile()) return fail("RE2::Set does not compile");
  return set;
}

}  // namespace

Result<> measure_speed(const inspect::Catalogue& catalogue, const inspect::SecretSet& secrets,
                       std::string_view body, int rounds) {
  const auto detectors = EXEAT_TRY(inspect::Detectors::compile(catalogue));
  const RE2::Set set = EXEAT_TRY(make_set(catalogue));
  // Round 0 compiles the finders, and fills the set's automaton.
  for (int round = 0; round <= rounds; ++round) {
    const double request = EXEAT_TRY(time_engine(*detectors, secrets, Direction::kRequest, body));
    const double response = EXEAT_TRY(time_engine(*detectors, secrets, Direction::kResponse, body));
    const double baseline = EXEAT_TRY(time_set(set, body));
    if (round > 0) fmt::print("{} {} {}\n", request, response, baseline);
  }
  return {};
}

}  // namespace exeat::bench
