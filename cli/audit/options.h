#pragma once

#include "cli/audit/commands.h"
#include "cli/command_tree.h"

namespace exeat::cli {

struct AuditOptions {
  LogOptions log;
  VerifyOptions verify;
  EvidenceOptions evidence;
  HoldOptions hold;
  BodyOptions body;
  EraseOptions erase;
};

// `options` must outlive the tree.
void add_audit_commands(CommandTree& tree, AuditOptions& options);

}  // namespace exeat::cli
