// What other gateways have done to sandboxes.
#include <algorithm>

#include "gateway/control/sandboxes.h"

namespace exeat::gateway {

Result<> Sandboxes::catch_up(const store::Keys* ids) {
  std::vector<store::SandboxRow> rows = EXEAT_TRY(registry_.read(ids));
  std::set<std::string_view> stored;
  for (const store::SandboxRow& row : rows) stored.insert(row.id);
  // First, since a new sandbox may have the key of one that is gone.
  for (Entry* const entry : ids != nullptr ? registry_.entries_among(*ids) : registry_.entries()) {
    if (!stored.contains(entry->row.id)) let_go(*entry);
  }
  adopt(std::move(rows));
  return {};
}

void Sandboxes::adopt(std::vector<store::SandboxRow> rows) {
  std::vector<const Entry*> changed;
  std::vector<std::string> ended;
  for (store::SandboxRow& row : rows) {
    const Entry* const entry = registry_.merge(std::move(row));
    if (entry == nullptr) continue;
    changed.push_back(entry);
    if (entry->row.ended) ended.push_back(entry->row.id);
    if (entry->row.expires && !entry->row.ended) sweep_by(*entry->row.expires);
  }
  workers_.update(changed);
  for (const std::string& id : ended) broker_.end_sandbox(id);
}

void Sandboxes::let_go(Entry& entry) {
  if (attached_.erase(entry.row.id) > 0) workers_.stop_listening(entry.row.id);
  if (entry.terms.end_reason.empty()) {
    entry.terms.end_reason = "exited";
    workers_.update(entry);
    broker_.end_sandbox(entry.row.id);
  }
  workers_.forget(entry);
  registry_.forget(entry);
}

Result<> Sandboxes::finish_those_of(const std::string& gateway, std::string_view actor) {
  for (const Entry* const entry : registry_.entries()) {
    if (entry->row.gateway == gateway) EXEAT_TRY(finish(entry->row.id, "abandoned", {}, actor));
  }
  return {};
}

}  // namespace exeat::gateway
