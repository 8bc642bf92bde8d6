#pragma once

#include <atomic>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "admin/outpost/central_client.h"
#include "admin/outpost/ledger.h"
#include "base/errands.h"
#include "gateway/control/home_lock.h"
#include "gateway/relay/relay.h"

namespace exeat::admin {

// What runs in a gateway's place on a launcher's host. It has no vault and no log. It serves the
// home's socket by passing calls on to the central gateways, and relays the sandboxes' traffic
// there. It belongs to the thread that runs `loop`; each caller has a thread of its own.
class Outpost : Pinned {
 public:
  static constexpr size_t kMostCallers = 4096;

  static Result<std::unique_ptr<Outpost>> open(gateway::EventLoop& loop, gateway::HomeLock lock,
                                               std::shared_ptr<const config::Snapshot> config,
                                               bool is_on_demand);
  Outpost(gateway::EventLoop& loop, gateway::HomeLock lock, bool is_on_demand);
  // After the loop has stopped.
  ~Outpost();

  Result<> reload();
  bool is_busy() const { return callers_ > 0 || !ledger_.ids().empty(); }

 private:
  struct Dial;

  // outpost.cc
  Result<> use(std::shared_ptr<const config::Snapshot> config);
  std::shared_ptr<const config::Snapshot> config() const;
  void serve(UniqueFd caller);
  void keep_sweeping();
  Result<std::pair<UniqueFd, CentralClient::Way>> dial();
  // Has the loop run `work`, and waits for it to call its argument. Fails if the outpost stops
  // first.
  Result<> on_loop(std::function<void(std::function<void(Result<>)>)> work);

  // outpost_calls.cc
  Result<Answer> handle(Request request, CentralClient& central);
  Answer describe() const;
  Result<Answer> launch(json::value body, CentralClient& central);
  Result<Answer> attach(const std::string& id, std::vector<UniqueFd> fds);
  Result<Answer> end(const std::string& id, std::string_view body, CentralClient& central);
  void detach(const std::string& id);

  gateway::EventLoop& loop_;
  gateway::HomeLock lock_;
  const bool is_on_demand_;
  const Ledger ledger_;
  // The last is in use. All are kept, so that no caller's thread is the one to end a network.
  std::vector<CentralClient::Way> ways_;
  gateway::Relay relay_;
  std::list<std::unique_ptr<Dial>> dials_;
  std::optional<gateway::Acceptor> acceptor_;
  // Leaves a moment for the answer to `exeat serve`, which is to take its place.
  gateway::Timer last_moment_{loop_, [this] { loop_.stop(); }};
  std::atomic<size_t> callers_ = 0;
  std::atomic<bool> is_giving_way_ = false;
  mutable std::mutex mutex_;
  std::shared_ptr<const config::Snapshot> config_;
  Errands errands_{kMostCallers};
};

}  // namespace exeat::admin
