#include <algorithm>
#include <charconv>

#include "base/ascii.h"
#include "bench/scan/driver.h"
#include "inspect/body_scanner.h"
#include "inspect/grpc_scanner.h"

namespace exeat::bench {
namespace {

using inspect::Direction;

std::string bytes_of(std::string_view hex) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    uint8_t byte = 0;
    std::from_chars(hex.begin(), hex.begin() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

// A place is "target", "header", "host", "request", "response" or "grpc". The last three may have
// a coding after a colon.
class Trial {
 public:
  Trial(const inspect::Detectors& detectors, const inspect::SecretSet& secrets,
        std::string_view line)
      : inspector_(detectors, secrets, findings_),
        detector_(take_until(line, ' ')),
        coding_(take_until(line, ' ')),
        place_(take_until(coding_, ':')),
        bytes_(bytes_of(line)) {}

  void run() {
    if (place_ == "target" || place_ == "header" || place_ == "host") return scan_head();
    for (size_t cut = 0; cut < bytes_.size(); ++cut) scan_body(cut, bytes_.size());
    scan_body(0, 1);
  }

  size_t tried = 0;
  size_t found = 0;

 private:
  void scan_head() {
    RequestHead head{.method = "GET"};
    head.authority = place_ == "host" ? bytes_ : "a.test";
    head.target = place_ == "target" ? bytes_ : "/";
    if (place_ == "header") head.fields.add("X-Note", bytes_);
    const std::optional<Host> host = Host::parse(head.authority);
    if (host) inspector_.request_head(head, *host, false);
    count();
  }

  // Sends `first` bytes, and then the rest in fragments of `step`.
  void scan_body(size_t first, size_t step) {
    const std::unique_ptr<inspect::Scanner> scanner = make_scanner();
    Discard sink;
    std::string_view rest = bytes_;
    for (size_t size = first; !rest.empty(); size = step) {
      const std::string_view fragment = rest.substr(0, size);
      rest.remove_prefix(fragment.size());
      if (scanner->feed(fragment, rest.empty(), sink) != inspect::Verdict::kPass) break;
    }
    count();
  }

  std::unique_ptr<inspect::Scanner> make_scanner() const {
    if (place_ == "grpc") {
      return std::make_unique<inspect::GrpcScanner>(inspector_, Direction::kRequest, coding_);
    }
    const Direction direction = place_ == "response" ? Direction::kResponse : Direction::kRequest;
    return std::make_unique<inspect::BodyScanner>(inspector_, direction, coding_);
  }

  void count() {
    ++tried;
    if (std::ranges::count(findings_, detector_, &inspect::Finding::detector) > 0) ++found;
    findings_.clear();
  }

  inspect::Findings findings_;
  inspect::Inspector inspector_;
  std::string_view detector_;
  std::string_view coding_;
  std::string_view place_;
  std::string bytes_;
};

}  // namespace

Result<> measure_recall(const inspect::Catalogue& catalogue, const inspect::SecretSet& secrets,
                        std::string_view cases) {
  // A block would end the scan, and hide a second detector that matches the same value.
  inspect::Settings settings;
  for (const std::string_view group : inspect::kGroupNames) {
    settings.choices.actions.emplace(group, inspect::Choice::kLog);
  }
  const auto detectors = EXEAT_TRY(inspect::Detectors::compile(catalogue, settings));
  while (!cases.empty()) {
    Trial trial(*detectors, secrets, take_until(cases, '\n'));
    trial.run();
    fmt::print("{} {}\n", trial.tried, trial.found);
  }
  return {};
}

}  // namespace exeat::bench
