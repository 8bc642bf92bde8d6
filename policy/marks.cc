#include "policy/marks.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/text.h"

namespace exeat::policy {
namespace {

Result<Mark> parse_mark(std::string_view name) {
  for (const Mark mark : kMarks) {
    if (equals_ignoring_case(name, name_of(mark))) return mark;
  }
  return fail("'{}' is not a mark; write private, untrusted or both of them", printable(name));
}

}  // namespace

Result<Marks> Marks::parse(std::span<const std::string> lists) {
  Marks marks;
  for (std::string list : lists) {
    std::ranges::replace(list, ',', ' ');
    if (trim(list).empty()) return fail("a mark's name is missing; write private or untrusted");
    for (std::string_view rest = trim(list); !rest.empty(); rest = trim(rest)) {
      marks |= Marks(EXEAT_TRY(parse_mark(take_until(rest, ' '))));
    }
  }
  return marks;
}

std::vector<std::string> Marks::names() const {
  std::vector<std::string> names;
  for (const Mark mark : kMarks) {
    if (has(mark)) names.emplace_back(name_of(mark));
  }
  return names;
}

std::string_view name_of(Mark mark) { return mark == Mark::kPrivate ? "private" : "untrusted"; }

std::string_view name_of(Trifecta trifecta) {
  switch (trifecta) {
    case Trifecta::kDeny: return "deny";
    case Trifecta::kAsk: return "ask";
    case Trifecta::kOff: return "off";
  }
  return {};
}

}  // namespace exeat::policy
