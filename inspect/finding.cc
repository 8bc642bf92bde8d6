#include "inspect/finding.h"

#include <algorithm>

namespace exeat::inspect {

std::string_view name_of(Direction direction) {
  return direction == Direction::kRequest ? "request" : "response";
}

std::string_view name_of(Action action) {
  switch (action) {
    case Action::kLog: return "log";
    case Action::kRedact: return "redact";
    case Action::kBlock: return "block";
  }
  return {};
}

std::string_view name_of(Part part) {
  switch (part) {
    case Part::kTarget: return "target";
    case Part::kHeader: return "header";
    case Part::kBody: return "body";
    case Part::kTrailer: return "trailer";
  }
  return {};
}

const Finding* last_blocking(const Findings& findings) {
  const auto blocks = [](const Finding& finding) { return finding.action == Action::kBlock; };
  const auto last = std::find_if(findings.rbegin(), findings.rend(), blocks);
  return last == findings.rend() ? nullptr : &*last;
}

bool has_uninspected(const Findings& findings) {
  return std::ranges::any_of(findings, [](const Finding& each) { return !each.cause.empty(); });
}

}  // namespace exeat::inspect
