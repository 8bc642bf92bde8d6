#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "gateway/confine/runner.h"
#include "gateway/control/api_tokens.h"
#include "gateway/control/approvals.h"
#include "gateway/control/brokerage.h"
#include "gateway/control/budget_saver.h"
#include "gateway/control/desk.h"
#include "gateway/control/grants.h"
#include "gateway/control/keep.h"
#include "gateway/control/listeners.h"
#include "gateway/control/login.h"
#include "gateway/control/name_saver.h"
#include "gateway/control/registrations.h"
#include "gateway/control/rotation.h"
#include "gateway/control/rulebook.h"
#include "gateway/control/sandboxes.h"
#include "gateway/control/secrets.h"
#include "gateway/control/traffic.h"
#include "gateway/custody/custody.h"
#include "gateway/fleet/follower.h"

namespace exeat::gateway {

// One home, opened: its config, keys, log and sandboxes, and the workers that carry their traffic.
// It belongs to the thread that runs `loop`.
class Gateway : Pinned {
 public:
  enum class Role : uint8_t {
    kOffline,   // For one command, when no gateway is running. It carries no traffic.
    kOnDemand,  // For `exeat run`: no TCP listeners.
    kServer,
  };

  // What was checked and opened before anything was written.
  struct Parts {
    std::shared_ptr<const config::Snapshot> config;
    Keep keep;
    StoredAuthorities authorities;
    std::unique_ptr<audit::Log> log;
    std::unique_ptr<Runner> runner;
  };

  // A bad config, key or vault, or a busy port, fails before anything on disk has changed. Unless
  // it is offline, it confines this process, which must have one thread.
  static Result<std::unique_ptr<Gateway>> open(EventLoop& loop, Role role, HomeLock lock,
                                               const std::string& config_file,
                                               const vault::PassphraseReader& passphrase);
  Gateway(EventLoop& loop, Role role, Parts parts);
  ~Gateway();

  Role role() const { return role_; }
  const Home& home() const { return keep_.lock.home(); }
  const config::Snapshot& config() const { return *config_; }
  const StoredAuthorities& authorities() const { return rotation_.authorities(); }
  Registry& registry() { return registry_; }
  Sandboxes& sandboxes() { return sandboxes_; }
  Registrations& registrations() { return registrations_; }
  Secrets& secrets() { return secrets_; }
  Grants& grants() { return grants_; }
  Rulebook& rulebook() { return rulebook_; }
  Approvals& approvals() { return approvals_; }
  ApiTokens& api_tokens() { return api_tokens_; }
  Custody& custody() { return custody_; }
  BudgetSaver& budgets() { return budget_saver_; }
  Traffic& traffic() { return traffic_; }
  const Workers& workers() const { return workers_; }
  const Webhook& webhook() const { return webhook_; }
  const audit::Log& log() const { return *log_; }
  store::Store& store() const { return *keep_.store; }
  bool last_reload_failed() const { return last_reload_failed_; }

  // For whoever serves the config's `services`. On a reload it opens what is new, and gives what
  // is to be called if the reload succeeds.
  using Preparer = std::function<Result<std::function<void()>>(const config::Snapshot&)>;
  void prepare_services_with(Preparer preparer) { prepare_services_ = std::move(preparer); }
  // Keeps sandboxes from these addresses too, as from the config's own.
  Result<> guard(std::vector<SocketAddress> consoles);
  Result<std::shared_ptr<Login>> start_login(Login::Wish wish);

  // As Keep's, and recorded.
  Result<> rotate_master_key(const Secret& given, std::string_view actor);
  Result<std::string> back_up(const Secret& passphrase, std::string_view actor);

  // Returns once the new config is live. A failure keeps the running one.
  Result<> reload(std::string_view actor);
  // As Rotation::announce. A CA that the config imports is not ours to replace.
  Result<> rotate_authority(Duration overlap, std::string_view actor);

  // gateway_fleet.cc
  const Seat& seat() const { return seat_; }
  // Null unless it serves in a fleet.
  const Follower* follower() const { return follower_ ? &*follower_ : nullptr; }
  // As Follower's; at once without a fleet.
  void when_heard(std::function<void()> done);
  // As Registrar::mark.
  void mark(const std::string& id, policy::Marks marks, const Cause& cause,
            const Follower::Done& done);
  // Says that a gateway will not be back, so that nobody misses it. Gives its row as it is then.
  Result<store::MemberRow> retire(const store::MemberRow& member, std::string_view actor);

  // Fails its readiness, and so gives balancers `notice` to send connections elsewhere. Then it
  // drains.
  void give_notice(Duration notice, Duration limit);
  // Takes no more connections, and stops the loop when the last exchange ends or `limit` passes.
  void drain(Duration limit);
  bool is_draining() const { return has_given_notice_ || drain_deadline_.has_value(); }

 private:
  // It serves the traffic process from all of the parts.
  friend class Desk;

  Result<> load();
  Result<> start(std::unique_ptr<TrafficProcess> process, Listeners listeners,
                 std::unique_ptr<store::Subscription> subscription);
  Result<> renew_trust();
  Result<> try_reload(std::string_view actor);
  Result<> record_config(const config::Snapshot& config, std::string_view actor);
  Result<> use(std::shared_ptr<const config::Snapshot> config,
               const std::function<Result<>()>& commit);
  Result<> record_self(std::string_view action);
  Result<> resume_tokens();
  void check_drained();

  // gateway_fleet.cc
  Result<> follow(std::unique_ptr<store::Subscription> subscription);
  Result<> act_on(const Follower::Tidings& tidings);
  void leave_fleet();

  EventLoop& loop_;
  Role role_;
  std::unique_ptr<Runner> runner_;
  std::shared_ptr<const config::Snapshot> config_;
  Keep keep_;
  std::unique_ptr<audit::Log> log_;
  const Seat seat_;
  Custody custody_;
  Workers workers_;
  Brokerage brokerage_;
  Listeners listeners_;
  Removals removals_;
  Registry registry_;
  NameSaver name_saver_;
  Grants grants_;
  Sandboxes sandboxes_;
  Registrations registrations_{loop_, sandboxes_};
  Secrets secrets_;
  Rotation rotation_;
  Rulebook rulebook_;
  Webhook webhook_;
  Approvals approvals_;
  ApiTokens api_tokens_;
  BudgetSaver budget_saver_;
  Traffic traffic_;
  Desk desk_{loop_, *this};
  std::optional<Follower> follower_;
  Preparer prepare_services_;
  std::vector<SocketAddress> consoles_;
  std::optional<Timer> notice_timer_;
  Timer drain_timer_;
  std::optional<Instant> drain_deadline_;
  bool is_seated_ = false;
  bool started_ = false;
  bool has_given_notice_ = false;
  bool last_reload_failed_ = false;
};

}  // namespace exeat::gateway
