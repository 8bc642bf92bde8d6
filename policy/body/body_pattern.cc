#include "policy/body/body_pattern.h"

#include <algorithm>

#include "base/ascii.h"

namespace exeat::policy {

// Taking the first occurrence of each piece between stars is never wrong, so nothing backtracks.
bool matches_glob(std::string_view glob, std::string_view name, LetterCase letters) {
  if (letters == LetterCase::kAny) return matches_glob(to_lower(glob), to_lower(name));
  if (glob.find('*') == std::string_view::npos) return glob == name;
  const std::string_view first = take_until(glob, '*');
  if (!name.starts_with(first)) return false;
  name.remove_prefix(first.size());
  while (glob.find('*') != std::string_view::npos) {
    const std::string_view piece = take_until(glob, '*');
    const size_t at = name.find(piece);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + piece.size());
  }
  return name.ends_with(glob);
}

bool matches_any(const Globs& globs, std::string_view name, LetterCase letters) {
  return std::ranges::any_of(
      globs, [&](const std::string& glob) { return matches_glob(glob, name, letters); });
}

bool BodyPattern::matches(const Act& act, LetterCase letters) const {
  return std::ranges::any_of(clauses, [&](const Clause& clause) {
    return clause.kind == act.kind && matches_any(clause.names, act.name, letters) &&
           !matches_any(clause.exceptions, act.name, LetterCase::kAny);
  });
}

}  // namespace exeat::policy
