#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "audit/log.h"
#include "base/pinned.h"
#include "base/result.h"
#include "gateway/control/sandbox_scanner.h"
#include "gateway/identity/registry.h"

namespace exeat::gateway {

// Records what is done in and to launched sandboxes, as those who do it report it. All text is
// masked. Belongs to the control thread.
class LaunchLog : Pinned {
 public:
  using Entry = Registry::Entry;
  using Detail = std::variant<std::string, int64_t, std::vector<std::string>>;
  // Each key is a literal.
  using Details = std::vector<std::pair<std::string_view, Detail>>;

  LaunchLog(audit::Log& log, vault::Broker& broker) : log_(log), broker_(broker) {}

  Result<SandboxScanner> scanner_for(const Entry& entry) const {
    return SandboxScanner::of(entry, broker_);
  }
  static void add(audit::Record& record, const Details& details, const SandboxScanner& scanner);

  // `type` is a literal.
  Result<> note(std::string_view type, const Entry& entry, const Details& details,
                std::string_view actor);

  // Gives the command's id.
  Result<std::string> start_command(const Entry& entry, Details details, std::string_view actor);
  // It may have started under an earlier gateway.
  Result<> end_command(const Entry& entry, const std::string& id, Details details,
                       std::string_view actor);
  // Of a command that has started here, and not ended; else null.
  const std::string* sandbox_of(const std::string& command) const;
  Result<> end_commands_of(const Entry& entry, std::string_view actor);

 private:
  audit::Log& log_;
  vault::Broker& broker_;
  // The sandbox's id, by the command's.
  std::map<std::string, std::string> open_;
};

}  // namespace exeat::gateway
