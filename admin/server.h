#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "admin/job.h"
#include "base/errands.h"

namespace exeat::admin {

// Serves the control API on the gateway's own loop: on the home's Unix socket, to which only its
// owner and root can connect, and on the config's TCP listeners.
class Server : Pinned {
 public:
  static constexpr size_t kMaxTcpConnections = 1024;
  static constexpr size_t kMaxJobs = 256;

  static Result<std::unique_ptr<Server>> open(gateway::EventLoop& loop, gateway::Gateway& gateway,
                                              Self self);
  Server(gateway::EventLoop& loop, gateway::Gateway& gateway, Self self, UniqueFd listener);
  // Ends no lease: launched sandboxes outlive the gateway.
  ~Server();

  bool has_callers() const { return !connections_.empty() || !jobs_.empty(); }

  // The rest is for connections.
  gateway::EventLoop& loop() const { return loop_; }
  gateway::Gateway& gateway() const { return gateway_; }
  Services& services() { return services_; }
  // One caller's long searches hold up no other's.
  bool run_errand(const std::string& actor, std::function<void()> work) {
    return errands_.run(actor, std::move(work));
  }
  Handle<Job> start_job(Delegation command, const Handle<Connection>& connection,
                        const std::string& actor);
  // Who asked for the job with this process; null if it is none.
  const std::string* actor_behind(pid_t process) const;
  void retire(Connection& connection) { connections_.retire(connection); }

 private:
  void accept(UniqueFd socket, Entrance entrance);

  gateway::EventLoop& loop_;
  gateway::Gateway& gateway_;
  Self self_;
  Services services_;
  // Before the connections, whose going tells its work to hurry.
  Errands errands_{4};
  gateway::OwnedSet<Job> jobs_;
  gateway::OwnedSet<Connection> connections_;
  gateway::Acceptor acceptor_;
};

}  // namespace exeat::admin
