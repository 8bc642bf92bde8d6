#include "gateway/identity/terms.h"

#include <algorithm>

namespace exeat::gateway {

std::string secret_owner(std::string_view sandbox_id) {
  return fmt::format("sandbox:{}", sandbox_id);
}

std::vector<store::MarkRow> Terms::take_marks(const std::vector<store::MarkRow>& rows) {
  std::vector<store::MarkRow> taken;
  std::array<Cause, policy::kMarks.size()> causes;
  if (mark_causes) causes = *mark_causes;
  for (const policy::Mark mark : policy::kMarks) {
    const auto stored = std::ranges::find(rows, name_of(mark), &store::MarkRow::mark);
    if (stored == rows.end() || marks.has(mark)) continue;
    marks |= policy::Marks(mark);
    causes[static_cast<size_t>(mark)] = {stored->cause, stored->request};
    taken.push_back(*stored);
  }
  if (!taken.empty()) mark_causes = std::make_shared<const decltype(causes)>(std::move(causes));
  return taken;
}

const Grant* Terms::open_grant(std::string_view credential, WallTime now) const {
  const Grant* best = nullptr;
  for (const Grant& grant : grants) {
    const bool is_over = grant.uses == 0 || (grant.expires && *grant.expires <= now);
    if (grant.credential != credential || is_over) continue;
    if (best == nullptr || (best->uses && !grant.uses)) best = &grant;
  }
  return best;
}

}  // namespace exeat::gateway
