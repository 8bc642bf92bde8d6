// A worker between a client and origins that all say whatever the input does.
#include <sys/socket.h>

#include "audit/foreign_members.h"
#include "gateway/net/socket.h"
#include "gateway/traffic/directory.h"
#include "tests/fuzz/peer.h"
#include "tests/fuzz/world.h"

namespace exeat::fuzz {
namespace {

// The first byte of each part. The rest of it is what is said.
enum class Step : uint8_t {
  kClientSays,
  kOriginSays,  // The latest.
  kClientStartsTls,
  kClientStartsTlsForHttp1,
  kClientEnds,
  kOriginEnds,
  kOriginResets,
  kNewClient,
  kReload,
  kRevoke,
  kLogFails,
  kCount,
};

struct Records {
  bool has_allowed = false;
  bool is_failing = false;
};

class CheckingJournal final : public gateway::Journal {
 public:
  explicit CheckingJournal(Records& records) : records_(records) {}

  Result<> append(const audit::Batch& batch) override {
    if (records_.is_failing) return fail("the disk is full");
    for (size_t i = 0; i < batch.size(); ++i) {
      const std::string_view record = batch[i].members;
      require(audit::are_fit_members(record) && !contains(record, kKey), record);
      if (contains(record, R"("decision":"allow")")) records_.has_allowed = true;
    }
    return {};
  }
  void when_synced(std::function<void(bool)> reply) override { reply(true); }

 private:
  Records& records_;
};

class Play {
 public:
  Play(World& world, bool needs_token, std::vector<Input> steps)
      : world_(world), steps_(std::move(steps)) {
    using Identity = gateway::Door::Identity;
    door_->identity = needs_token ? Identity::kToken : Identity::kNamespace;
    door_->sandbox_key = card_.row.identity;
    directory_.configure(world.config);
    directory_.update({card_});
    worker_->configure(world.config, world.trust, {});
  }

  void run() {
    connect();
    worker_->loop().post([this] { turn(); });
    worker_->loop().run();
    worker_.reset();
    pump();
    check_promises();
  }

 private:
  // Loopback delivers at once, so a few turns in which nothing moves mean that nothing will.
  void turn() {
    constexpr int kQuietTurns = 8;
    quiet_turns_ = pump() ? 0 : quiet_turns_ + 1;
    if (quiet_turns_ == kQuietTurns && next_step_ == steps_.size()) {
      worker_->close();
      return worker_->loop().stop();
    }
    if (quiet_turns_ == kQuietTurns) {
      quiet_turns_ = 0;
      take(steps_[next_step_++]);
    }
    worker_->loop().post([this] { turn(); });
  }

  bool pump() {
    bool has_moved = false;
    for (size_t place = 0; place < World::kPlaces; ++place) {
      while (UniqueFd socket{accept4(world_.origins.at(place).get(), nullptr, nullptr, 0)}) {
        require(place != World::kForbidden && records_.has_allowed, "an origin was called");
        Peer& origin = origins_.emplace_back(std::move(socket));
        if (place == World::kTlsHttp1) origin.accept_tls(world_.http1_origin);
        if (place == World::kTlsHttp2) origin.accept_tls(world_.http2_origin);
        has_moved = true;
      }
    }
    for (Peer& peer : clients_) has_moved = peer.pump() || has_moved;
    for (Peer& peer : origins_) has_moved = peer.pump() || has_moved;
    return has_moved;
  }

  void connect() {
    const int entrance = world_.entrance.get();
    clients_.emplace_back(must(gateway::begin_connect(must(gateway::local_address(entrance)))));
    worker_->adopt(UniqueFd(accept4(entrance, nullptr, nullptr, SOCK_NONBLOCK)), door_);
  }

  void take(Input part) {
    const auto step = static_cast<Step>(part.choose(static_cast<size_t>(Step::kCount)));
    Peer& client = clients_.back();
    Peer nobody{UniqueFd()};
    Peer& origin = origins_.empty() ? nobody : origins_.back();
    switch (step) {
      case Step::kClientSays: return client.say(part.rest());
      case Step::kOriginSays: return origin.say(part.rest());
      case Step::kClientStartsTls: return client.connect_tls(world_.own, false);
      case Step::kClientStartsTlsForHttp1: return client.connect_tls(world_.own, true);
      case Step::kClientEnds: return client.end_output();
      case Step::kOriginEnds: return origin.end_output();
      case Step::kOriginResets: return origin.reset();
      case Step::kNewClient: return connect();
      case Step::kReload:
        return worker_->configure(world_.config, world_.trust, directory_.configure(world_.config));
      case Step::kRevoke:
        card_.row.end_reason = "revoked";
        return worker_->update(directory_.update({card_}));
      case Step::kLogFails: records_.is_failing = true; return;
      case Step::kCount: return;
    }
  }

  void check_promises() {
    for (const Peer& client : clients_) require(!contains(client.heard(), kKey), client.heard());
    for (const Peer& origin : origins_) {
      require(origin.is_secure() || !contains(origin.heard(), kKey), origin.heard());
    }
    const gateway::Usage& usage = directory_.find(card_.row.identity)->sandbox->usage;
    require(usage.connections == 0 && usage.origin_connections == 0 && usage.requests == 0 &&
                usage.buffered_bytes == 0 && usage.held == 0,
            "something is still charged to the sandbox");
  }

  World& world_;
  std::vector<Input> steps_;
  size_t next_step_ = 0;
  int quiet_turns_ = 0;
  Records records_;
  gateway::Card card_{.row = {.id = "01J00000000000000000000000",
                              .name = "otter",
                              .kind = "token",
                              .identity = gateway::token_key("token"),
                              .profile = "default"}};
  gateway::Directory directory_;
  std::shared_ptr<gateway::Door> door_ =
      std::make_shared<gateway::Door>(gateway::Door{.is_proxy = true});
  std::list<Peer> clients_;
  std::list<Peer> origins_;
  std::unique_ptr<gateway::Worker> worker_ = std::make_unique<gateway::Worker>(
      world_.commons(std::bind_front(&gateway::Directory::find, &directory_)),
      std::make_unique<CheckingJournal>(records_));
};

}  // namespace

void whole_exchange(Input input) {
  static World world;
  const bool needs_token = input.flag();
  Play(world, needs_token, input.parts()).run();
}

}  // namespace exeat::fuzz
