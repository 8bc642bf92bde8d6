#include "gateway/control/launch_log.h"

#include "base/clock.h"
#include "base/random.h"

namespace exeat::gateway {

void LaunchLog::add(audit::Record& record, const Details& details, const SandboxScanner& scanner) {
  for (const auto& [key, detail] : details) {
    if (const auto* const text = std::get_if<std::string>(&detail)) {
      record.text(key, scanner.masked(*text));
    } else if (const auto* const number = std::get_if<int64_t>(&detail)) {
      record.number(key, *number);
    } else {
      record.texts(key, scanner.masked(std::get<std::vector<std::string>>(detail)));
    }
  }
}

Result<> LaunchLog::note(std::string_view type, const Entry& entry, const Details& details,
                         std::string_view actor) {
  const SandboxScanner scanner = EXEAT_TRY(scanner_for(entry));
  audit::Batch batch;
  audit::Record record = batch.add(type);
  record.text("sandbox", entry.row.id).text("sandbox_name", entry.row.name);
  add(record, details, scanner);
  record.text("actor", actor);
  return log_.append(batch);
}

Result<std::string> LaunchLog::start_command(const Entry& entry, Details details,
                                             std::string_view actor) {
  std::string id = new_id(wall_now());
  details.emplace_back("id", id);
  EXEAT_TRY(note("command", entry, details, actor));
  open_.emplace(id, entry.row.id);
  return id;
}

Result<> LaunchLog::end_command(const Entry& entry, const std::string& id, Details details,
                                std::string_view actor) {
  details.emplace_back("id", id);
  open_.erase(id);
  return note("command_result", entry, details, actor);
}

const std::string* LaunchLog::sandbox_of(const std::string& command) const {
  const auto found = open_.find(command);
  return found != open_.end() ? &found->second : nullptr;
}

Result<> LaunchLog::end_commands_of(const Entry& entry, std::string_view actor) {
  std::vector<std::string> commands;
  for (const auto& [command, sandbox] : open_) {
    if (sandbox == entry.row.id) commands.push_back(command);
  }
  for (const std::string& id : commands) {
    EXEAT_TRY(end_command(entry, id, {{"reason", "sandbox_ended"}}, actor));
  }
  return {};
}

}  // namespace exeat::gateway
