#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/ip_address.h"
#include "base/result.h"
#include "gateway/identity/cause.h"
#include "gateway/identity/petition.h"
#include "policy/marks.h"

namespace exeat::gateway {

struct Sandbox;

// What workers ask of the registry, which is in the key holder. Any thread may call.
struct Registrar {
  // Registers the sandbox with the address_key() of these, and then calls back on any thread.
  std::function<void(const SocketAddress& listener, const IpAddress& source,
                     std::function<void()> done)>
      enrol;
  // The same for the sandbox that a verified JWT names.
  std::function<void(const std::string& token, std::function<void()> done)> enrol_claimed;
  // Stores one use of a grant, and then calls back on any thread with the grant's id. That is empty
  // if none is open.
  std::function<void(const std::string& id, const std::string& credential,
                     std::function<void(const Result<std::string>&)> done)>
      spend;
  // For a sandbox whose budgets were not `is_watched`, when a request under a quota begins.
  std::function<void(std::shared_ptr<const Sandbox>)> watch_budgets;
  // Stores the name book of the sandbox with this id.
  std::function<void(const std::string& id)> save_names;
  // Gives the sandbox with this id those of the marks that it lacks, and then calls back on any
  // thread. Success means that they are all settled.
  std::function<void(const std::string& id, policy::Marks marks, const Cause& cause,
                     std::function<void(const Result<>&)> done)>
      mark;
  std::function<void(const std::string& id, const Cause& cause)> revoke;
  // Calls back on any thread, unless the petition is withdrawn first.
  std::function<void(Petition petition, std::function<void(const Ruling&)> done)> ask;
  std::function<void(const std::string& id, std::string_view why)> withdraw;
  // Calls back on any thread, once the control thread has finished what it is doing now.
  std::function<void(std::function<void()> done)> catch_up;
};

}  // namespace exeat::gateway
