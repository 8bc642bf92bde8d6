#include "gateway/gateway.h"

#include <malloc.h>
#include <unistd.h>

#include "base/diagnostics.h"
#include "base/digest.h"
#include "base/version.h"
#include "config/load.h"
#include "gateway/confine/confine.h"
#include "gateway/custody/audit_key.h"

namespace exeat::gateway {
namespace {

constexpr Duration kDrainPoll{20};

Result<Listeners> listeners_for(Gateway::Role role, const Listeners& open,
                                const config::Snapshot& config) {
  if (role != Gateway::Role::kServer) return Listeners();
  return open.prepare(config.listeners);
}

// Any of them may be a link to another disk.
std::vector<std::string> folders_to_write(const Home& home, const config::Snapshot& config) {
  const std::string& key_file = config.master_key.file;
  return {home.folder, home.audit(), parent_folder(canonical_path(home.vault())),
          parent_folder(canonical_path(key_file.empty() ? home.master_key() : key_file))};
}

std::string_view key_that_needs_a_restart(const config::Snapshot& running,
                                          const config::Snapshot& next) {
  if (running.workers != next.workers) return "workers";
  if (running.master_key != next.master_key) return "vault";
  if (running.ca != next.ca) return "ca";
  if (running.store != next.store) return "store";
  if (next.central) return "central";
  return {};
}

}  // namespace

Result<std::unique_ptr<Gateway>> Gateway::open(EventLoop& loop, Role role, HomeLock lock,
                                               const std::string& config_file,
                                               const vault::PassphraseReader& passphrase) {
  auto config = EXEAT_TRY(config::load(config_file));
  if (config->central) {
    return fail("a config with `central` is for a home with no vault; set EXEAT_HOME to another");
  }
  // The children come before any key, and a key command before the confinement.
  std::unique_ptr<Runner> runner;
  std::unique_ptr<TrafficProcess> process;
  if (role != Role::kOffline) {
    runner = EXEAT_TRY(Runner::fork_off(role == Role::kOnDemand));
    process = EXEAT_TRY(TrafficProcess::start(lock, role == Role::kOnDemand));
  }
  Keep keep = EXEAT_TRY(Keep::open(std::move(lock), *config, passphrase));
  if (runner) {
    Spawner::replace_with(runner.get());
    EXEAT_TRY(confine_key_holder(folders_to_write(keep.lock.home(), *config)));
  }
  Listeners listeners = EXEAT_TRY(listeners_for(role, {}, *config));
  // Before anything is read, so that no change falls between the two.
  std::unique_ptr<store::Subscription> subscription;
  if (store::Fleet* const fleet = keep.store->fleet(); fleet != nullptr && role != Role::kOffline) {
    subscription = EXEAT_TRY(fleet->subscribe(kBodyKeyOwner));
  }
  StoredAuthorities authorities = EXEAT_TRY(establish_authorities(*keep.vault, config->ca));
  const audit::Key key = EXEAT_TRY(establish_audit_key(*keep.vault));
  auto log = EXEAT_TRY(open_log(keep.lock.home(), key, config->audit.log));
  if (key.is_new) EXEAT_TRY(note_audit_key_used(*keep.vault));
  EXEAT_TRY(write_authority_files(keep.lock.home(), authorities));

  auto gateway =
      std::make_unique<Gateway>(loop, role,
                                Parts{std::move(config), std::move(keep), std::move(authorities),
                                      std::move(log), std::move(runner)});
  EXEAT_TRY(gateway->load());
  if (role != Role::kOffline) {
    EXEAT_TRY(gateway->start(std::move(process), std::move(listeners), std::move(subscription)));
  }
  malloc_trim(0);  // The rows of many sandboxes take more room than what is kept of them.
  return gateway;
}

Result<> Gateway::load() {
  if (seat_.fleet != nullptr) {
    EXEAT_TRY(seat_.claim(seat_.describe(*config_, *log_)));
    is_seated_ = true;
    EXEAT_TRY(custody_.holds().hand_over());
  }
  EXEAT_TRY(removals_.load());
  EXEAT_TRY(registry_.load());
  EXEAT_TRY(grants_.load());
  EXEAT_TRY(api_tokens_.load());
  if (seat_.fleet != nullptr) EXEAT_TRY(approvals_.catch_up(nullptr));
  rulebook_.watch_expiry();
  sandboxes_.sweep();
  return rotation_.hand_over_when_due();
}

Gateway::Gateway(EventLoop& loop, Role role, Parts parts)
    : loop_(loop),
      role_(role),
      runner_(std::move(parts.runner)),
      config_(std::move(parts.config)),
      keep_(std::move(parts.keep)),
      log_(std::move(parts.log)),
      seat_(Seat::of(*keep_.store, *log_)),
      custody_(*log_, *keep_.vault, seat_),
      brokerage_(*keep_.vault, seat_, *log_, workers_),
      removals_(loop, keep_.lock.home(), *keep_.store),
      registry_(*keep_.store, config_),
      name_saver_(loop, registry_, workers_),
      grants_(loop, *keep_.store, removals_, seat_, registry_, *log_, workers_),
      sandboxes_(loop, {keep_.lock.home(), seat_, registry_, removals_, *keep_.vault,
                        brokerage_.broker(), grants_, *log_, workers_}),
      secrets_(loop, {*keep_.store, *keep_.vault, brokerage_.broker(), registry_, *log_, workers_}),
      rotation_(loop, std::move(parts.authorities), keep_, *log_,
                // In this order, a leaf that was being signed reaches its worker before the word to
                // forget it.
                [this](auto authority) {
                  desk_.sign_with(std::move(authority));
                  workers_.forget_leaves();
                }),
      rulebook_(loop, *keep_.store, removals_, registry_, *log_, workers_),
      webhook_(brokerage_.broker()),
      approvals_(
          registry_, rulebook_, *log_, webhook_,
          seat_.fleet != nullptr ? std::make_unique<ApprovalBoard>(seat_, *keep_.vault) : nullptr),
      api_tokens_(*keep_.store, removals_, *log_),
      budget_saver_(loop, *keep_.store, registry_, workers_),
      traffic_(loop, workers_),
      drain_timer_(loop, [this] { check_drained(); }) {}

Gateway::~Gateway() {
  if (follower_) follower_->stop();
  brokerage_.stop();
  secrets_.save_uses();
  workers_.halt();
  budget_saver_.save();
  name_saver_.save_all();
  workers_.dismiss();
  desk_.stop();
  if (const Result<> settled = removals_.settle(); !settled) {
    report("some removals wait for this home's next start: " + settled.error().message);
  }
  approvals_.withdraw_all();
  custody_.stop_writing();
  // Now, so that the sinks and the fleet get the last checkpoint.
  Result<> closed = started_ ? record_self("stopped") : Result<>();
  if (closed && (started_ || is_seated_)) closed = log_->close();
  if (!closed) report(closed.error().message);
  if (is_seated_) leave_fleet();
  custody_.stop_shipping();
}

Result<> Gateway::start(std::unique_ptr<TrafficProcess> process, Listeners listeners,
                        std::unique_ptr<store::Subscription> subscription) {
  EXEAT_TRY(rotation_.watch_expiry());
  EXEAT_TRY(record_self("started"));
  started_ = true;
  desk_.start(authorities().signer);
  EXEAT_TRY(workers_.start(std::move(process), config_->workers, *log_,
                           std::bind_front(&Desk::take, &desk_)));
  EXEAT_TRY(use(config_, [this] { return record_config(*config_, "gateway"); }));
  workers_.amend(registry_);
  workers_.update(registry_.entries());
  EXEAT_TRY(budget_saver_.catch_up(nullptr));
  if (subscription) EXEAT_TRY(follow(std::move(subscription)));
  EXEAT_TRY(resume_tokens());
  return listeners_.replace_with(std::move(listeners), workers_);
}

Result<> Gateway::resume_tokens() {
  return brokerage_.broker().resume([this](const std::string& id) {
    const Result<Registry::Entry*> entry = registry_.find(id);
    if (entry || seat_.fleet == nullptr) return entry && !(*entry)->row.ended;
    // It may be newer than what we have heard.
    const auto stored = seat_.fleet->sandboxes_among({id});
    return !stored || !stored->empty();
  });
}

Result<> Gateway::reload(std::string_view actor) {
  const Result<> reloaded = try_reload(actor);
  last_reload_failed_ = !reloaded;
  if (reloaded) return {};
  audit::Batch batch;
  // Not the error itself, which may quote the file.
  batch.add("config")
      .text("action", "rejected")
      .text("revision", config_->revision)
      .text("actor", actor);
  if (const Result<> recorded = log_->append(batch); !recorded) report(recorded.error().message);
  return reloaded.error();
}

Result<> Gateway::try_reload(std::string_view actor) {
  if (is_draining()) return fail("the gateway is shutting down; start it again instead");
  auto next = EXEAT_TRY(config::load(config_->file));
  if (const std::string_view key = key_that_needs_a_restart(*config_, *next); !key.empty()) {
    return fail("`{}` cannot change while the gateway runs; restart it, or put the old value back",
                key);
  }
  Listeners listeners = EXEAT_TRY(listeners_for(role_, listeners_, *next));
  std::function<void()> serve;
  if (prepare_services_) serve = EXEAT_TRY(prepare_services_(*next));
  EXEAT_TRY(use(next, [&] { return record_config(*next, actor); }));
  if (follower_) follower_->set_revision(config_->revision);
  rulebook_.watch_expiry();
  if (serve) serve();
  return listeners_.replace_with(std::move(listeners), workers_);
}

Result<> Gateway::record_config(const config::Snapshot& config, std::string_view actor) {
  audit::Batch batch;
  batch.add("config")
      .text("action", "loaded")
      .text("revision", config.revision)
      .text("file", config.file)
      .text("actor", actor);
  return log_->append(batch);
}

// `commit` may be empty. It is the last step that can fail, and nothing has changed before it.
Result<> Gateway::use(std::shared_ptr<const config::Snapshot> config,
                      const std::function<Result<>()>& commit) {
  tls::Roots roots{config->origins.extra_roots, authorities().own, tls::system_roots()};
  const auto trust = EXEAT_TRY(tls::OriginTrust::create(roots));
  if (commit) EXEAT_TRY(commit());
  if (config != config_) registry_.reconfigure(config);
  config_ = std::move(config);
  if (!started_) return {};
  brokerage_.configure(config_, trust);
  custody_.configure(config_, trust, role_ == Role::kServer);
  workers_.configure(config_, std::move(roots), consoles_);
  return {};
}

Result<> Gateway::guard(std::vector<SocketAddress> consoles) {
  consoles_ = std::move(consoles);
  return renew_trust();
}

Result<> Gateway::rotate_authority(Duration overlap, std::string_view actor) {
  if (config_->ca) {
    return fail(
        "the CA is imported by `ca` in {}; replace its files and restart, or remove `ca` and "
        "restart to rotate to a generated one",
        config_->file);
  }
  Result<> announced = rotation_.announce(overlap, actor);
  // Even after a failure the new CA may be in the vault, and it must vouch for no origin.
  EXEAT_TRY(renew_trust());
  return announced;
}

Result<> Gateway::renew_trust() { return use(config_, {}); }

Result<std::shared_ptr<Login>> Gateway::start_login(Login::Wish wish) {
  if (!started_) return fail("no gateway is running; start one with `exeat serve`");
  return Login::start({loop_, brokerage_.broker(), secrets_}, *config_, std::move(wish));
}

Result<> Gateway::rotate_master_key(const Secret& given, std::string_view actor) {
  if (const size_t others = EXEAT_TRY(seat_.others()).size(); others > 0) {
    return fail(
        "the other gateways hold the old key, and {} of them run; stop those, rotate, and start "
        "them with the new one",
        others);
  }
  EXEAT_TRY(keep_.rotate_key(*config_, given));
  audit::Batch batch;
  batch.add("vault").text("action", "key_rotated").text("actor", actor);
  const Result<> recorded = log_->append(batch);
  if (recorded) return {};
  return fail("the master key was changed, but that was not recorded: {}",
              recorded.error().message);
}

Result<std::string> Gateway::back_up(const Secret& passphrase, std::string_view actor) {
  secrets_.save_uses();
  std::string backup = EXEAT_TRY(keep_.back_up(passphrase));
  audit::Batch batch;
  batch.add("vault")
      .text("action", "backed_up")
      .text("sha256", sha256(backup).hex())
      .text("actor", actor);
  EXEAT_TRY(log_->append(batch));
  return backup;
}

Result<> Gateway::record_self(std::string_view action) {
  audit::Batch batch;
  batch.add("gateway").text("action", action).text("version", version()).number("pid", getpid());
  return log_->append(batch);
}

void Gateway::give_notice(Duration notice, Duration limit) {
  has_given_notice_ = true;
  if (notice == Duration(0)) return drain(limit);
  workers_.give_notice();
  notice_timer_.emplace(loop_, [this, limit] { drain(limit); }).start(notice);
}

void Gateway::drain(Duration limit) {
  const Instant deadline = Instant::clock::now() + limit;
  drain_deadline_ = std::min(deadline, drain_deadline_.value_or(deadline));
  workers_.drain();
  listeners_ = {};
  drain_timer_.start(kDrainPoll);
}

void Gateway::check_drained() {
  if (workers_.are_idle() || Instant::clock::now() >= drain_deadline_) return loop_.stop();
  drain_timer_.start(kDrainPoll);
}

}  // namespace exeat::gateway
