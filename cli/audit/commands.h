#pragma once

#include <string>
#include <vector>

#include "audit/find/query_text.h"
#include "audit/proof/verify.h"
#include "cli/commands.h"

namespace exeat::cli {

struct LogOptions {
  audit::QueryText query;
  std::string by;
  bool follow = false;
  bool is_local = false;
};

struct TrustOptions {
  std::vector<std::string> key_files;
  std::vector<std::string> witness_files;
};

struct VerifyOptions {
  std::string path;
  TrustOptions trust;
  bool is_local = false;
};

// For an export and a report.
struct EvidenceOptions {
  audit::QueryText query;
  std::string format;
  std::string output;
  TrustOptions trust;
};

struct HoldOptions {
  std::string name;
  std::string reason;
};

struct BodyOptions {
  std::string id;
  std::string part;
};

struct EraseOptions {
  std::string sandbox;
  std::string user;
};

Result<int> search_log(const Context& context, const LogOptions& options);
Result<int> audit_reindex(const Context& context);

Result<int> audit_verify(const Context& context, const VerifyOptions& options);
Result<int> audit_key(const Context& context);

Result<int> audit_export(const Context& context, const EvidenceOptions& options);
Result<int> audit_report(const Context& context, const EvidenceOptions& options);

Result<int> audit_status(const Context& context);
Result<int> audit_hold(const Context& context, const HoldOptions& options);
Result<int> audit_release(const Context& context, const HoldOptions& options);
Result<int> audit_body(const Context& context, const BodyOptions& options);
Result<int> audit_erase(const Context& context, const EraseOptions& options);

// Reports a bad option, and then gives nothing.
std::optional<audit::Query> query_of(const audit::QueryText& typed);
// For the home's own log: with its audit.pub, unless keys are given.
Result<audit::Trust> trust_in_home(const Context& context, TrustOptions options);

}  // namespace exeat::cli
