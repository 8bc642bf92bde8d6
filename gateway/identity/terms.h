#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/snapshot.h"
#include "gateway/identity/cause.h"
#include "store/store.h"

namespace exeat::gateway {

// The values of store::SandboxRow::kind.
constexpr std::string_view kByToken = "token";
constexpr std::string_view kByAddress = "address";
constexpr std::string_view kByJwt = "jwt";
constexpr std::string_view kLaunched = "launched";
// Booted by a launcher on another host, and known by a token.
constexpr std::string_view kRemote = "remote";

inline bool is_booted(const store::SandboxRow& row) {
  return row.kind == kLaunched || row.kind == kRemote;
}
inline bool is_unasked(const store::SandboxRow& row) {
  return row.kind == kByAddress || row.kind == kByJwt;
}

// The owner, in the vault, of the secrets that came with one run.
std::string secret_owner(std::string_view sandbox_id);

// What its traffic is recognised by: a token_key(), an address_key(), a claim_key(), or its id.
inline const std::string& key_of(const store::SandboxRow& row) {
  return row.kind == kLaunched ? row.id : row.identity;
}

// Leave to use a credential that needs it.
struct Grant {
  std::string id;
  std::string credential;
  std::optional<WallTime> expires;
  // How many are left, if they are counted. With none, it only keeps its streams open.
  std::optional<int64_t> uses;
};

// What a sandbox may do now.
struct Terms {
  // Never null: a profile that has left the config is replaced by one without rules.
  std::shared_ptr<const config::Profile> profile;
  // Empty while it is active.
  std::string end_reason;
  policy::Marks marks;
  // In the order of policy::kMarks. Null without any.
  std::shared_ptr<const std::array<Cause, policy::kMarks.size()>> mark_causes;
  std::vector<Grant> grants;

  // Adds those that it lacks, and gives their rows.
  std::vector<store::MarkRow> take_marks(const std::vector<store::MarkRow>& rows);
  // One that a new request can go under, uncounted if there is such a one; else null.
  const Grant* open_grant(std::string_view credential, WallTime now) const;
  // Of one that it has.
  const Cause& cause_of(policy::Mark mark) const {
    return (*mark_causes)[static_cast<size_t>(mark)];
  }
};

// All that the traffic process is told of a sandbox.
struct Card {
  store::SandboxRow row;
  std::vector<Grant> grants;
  policy::Marks settled_marks;
};

}  // namespace exeat::gateway
