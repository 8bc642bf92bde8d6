#pragma once

#include <optional>
#include <string>

#include "base/result.h"

namespace exeat {

// The folder that holds one gateway's state, and the names inside it.
struct Home {
  std::string folder;

  // $EXEAT_HOME, else `exeat` under the XDG state folder.
  static Result<Home> from_environment();

  std::string config() const { return folder + "/exeat.yaml"; }
  std::string vault() const { return folder + "/vault.db"; }
  // What `exeat store migrate` leaves of it.
  std::string migrated_vault() const { return vault() + ".migrated"; }
  // What the store has yet to take.
  std::string unsaved_removals() const { return folder + "/removals"; }
  std::string master_key() const { return folder + "/master.key"; }
  std::string audit() const { return folder + "/audit"; }
  // The public keys that have signed it.
  std::string audit_key() const { return folder + "/audit.pub"; }
  std::string admin_socket() const { return folder + "/admin.sock"; }
  std::string ca_certificate() const { return folder + "/ca.pem"; }
  std::string ca_bundle() const { return folder + "/ca-bundle.pem"; }
  // Where the supervisor of a launched sandbox listens.
  std::string supervisor_socket(const std::string& id) const {
    return folder + "/sandboxes/" + id + ".sock";
  }
  std::string snapshots() const { return folder + "/snapshots"; }
  std::string pool() const { return folder + "/pool"; }
  // The CA in the forms that sandboxes need.
  std::string trust_stores() const { return folder + "/trust"; }
  // Standard error of a gateway that `exeat run` started.
  std::string gateway_log() const { return folder + "/gateway.log"; }
};

// `exeat` under the XDG cache folder.
Result<std::string> cache_folder();

// Absent if the variable is unset or empty.
std::optional<std::string> environment_variable(const std::string& name);

}  // namespace exeat
