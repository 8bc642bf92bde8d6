#include "audit/ship/severity.h"

#include "audit/chain.h"
#include "audit/members.h"

namespace exeat::audit {

Severity severity_of(std::string_view line) {
  const std::string_view type = read_envelope(line).value_or(Envelope()).type;
  if (type == "gap") return Severity::kSerious;
  if (type == "log" || type == "body") {
    const std::string_view action = stored_at(line, "action");
    const bool is_loss = action == "recovered" || action == "head_missing" ||
                         action == "torn_line_set_aside" || action == "lost";
    return is_loss ? Severity::kSerious : Severity::kRoutine;
  }
  if (type == "connection" || type == "denials") return Severity::kNotable;
  const bool is_of_request = type == "request" || type == "result";
  return is_of_request && (stored_at(line, "decision") == "deny" ||
                           stored_at(line, "findings").starts_with("[{"))
             ? Severity::kNotable
             : Severity::kRoutine;
}

}  // namespace exeat::audit
