// Hearing of changes. A notification only says that it is time to read the table `changes`, so
// none is needed to catch up.
#include <poll.h>

#include <array>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "store/postgres/postgres_store.h"
#include "store/postgres/schema.h"

namespace exeat::store {
namespace {

constexpr int64_t kChangesAtOnce = 2000;

struct ChangeRow {
  int64_t number = 0;
  std::string writer;
  Topic topic = Topic::kNothing;
  std::string keys;
};

ChangeRow to_change(const Columns& row) {
  return {row.integer(0), row.bytes(1), static_cast<Topic>(row.integer(2)), row.bytes(3)};
}

void add_keys(std::string_view joined, Keys& keys) {
  while (!joined.empty()) keys.emplace(take_until(joined, '\0'));
}

}  // namespace

class PostgresStore::Ear final : public Subscription {
 public:
  Ear(PostgresStore& store, std::string_view unkept) : store_(store), unkept_(unkept) {
    store_.pool_.set_watched(true);
  }
  ~Ear() override { store_.pool_.set_watched(false); }

  Result<> begin() {
    EXEAT_TRY(connect());
    EXEAT_TRY(start_afresh());
    confirm();
    return {};
  }

  Result<News> read() override {
    Result<News> news = try_to_read();
    if (!news) return lose(news.error());
    store_.pool_.set_back(stalls_);
    return news;
  }

  void confirm() override {
    confirmed_ = read_;
    confirmed_failures_ = read_failures_;
  }

  void wait(Duration time, int wake) override {
    if (connection_ && connection_->take_notifications()) return;
    std::array<pollfd, 2> watched{{{.fd = wake, .events = POLLIN},
                                   {.fd = connection_ ? connection_->fd() : -1, .events = POLLIN}}};
    poll(watched.data(), watched.size(), static_cast<int>(time.count()));
  }

  Result<bool> beat(const MemberRow& self) override {
    Result<bool> was_live = try_to_beat(self);
    return was_live ? std::move(was_live) : lose(was_live.error());
  }

 private:
  Result<> connect() {
    connection_ = EXEAT_TRY(PostgresConnection::open(store_.pool_.options()));
    if (!EXEAT_TRY(has_tables(*connection_, store_.location()))) {
      return fail("the database {} has lost its tables; restore it from a backup",
                  store_.location());
    }
    return connection_->query("LISTEN exeat", {}, {});
  }

  Error lose(Error error) {
    connection_.reset();
    store_.pool_.set_away(error);
    return error;
  }

  Result<> start_afresh() {
    EXEAT_TRY(connection_->query("SELECT * FROM changes ORDER BY number DESC LIMIT 1", {},
                                 [this](const Columns& row) { read_ = to_change(row); }));
    return mirror_all();
  }

  Result<> mirror_all() {
    Histories all;
    EXEAT_TRY(connection_->query(histories_where("position(?1::bytea IN owner) != 1"), {unkept_},
                                 collect_histories(all)));
    store_.mirror_.fill(std::move(all), unkept_);
    return {};
  }

  // A server whose standby or disk is gone still answers reads and beats, but commits nothing.
  Result<> outlast_stalls() {
    const uint64_t stalls = store_.pool_.stalls();
    if (stalls == stalls_) return {};
    EXEAT_TRY(connection_->query("UPDATE fleet SET last_change = last_change", {}, {}));
    stalls_ = stalls;
    return {};
  }

  Result<News> try_to_read() {
    if (!connection_) EXEAT_TRY(connect());
    EXEAT_TRY(outlast_stalls());
    connection_->take_notifications();
    read_failures_ = store_.failed_writes_;
    News news;
    std::vector<ChangeRow> changes;
    EXEAT_TRY(
        connection_->queue("SELECT * FROM changes WHERE number >= ?1 ORDER BY number LIMIT ?2",
                           {confirmed_.number, kChangesAtOnce}, collect(changes, to_change)));
    EXEAT_TRY(read_members(*connection_, news.members));
    // A write that failed may have been kept, and passed over as our own before we knew.
    news.has_gap = read_failures_ != confirmed_failures_ || changes.empty() ||
                   changes.front().number != confirmed_.number ||
                   changes.front().writer != confirmed_.writer;
    if (news.has_gap) {
      EXEAT_TRY(start_afresh());
    } else {
      news.has_more = changes.size() == kChangesAtOnce;
      read_ = changes.back();
      EXEAT_TRY(take(std::span(changes).subspan(1), news));
    }
    news.last = read_.number;
    return news;
  }

  Result<> take(std::span<const ChangeRow> changes, News& news) {
    const std::string own = store_.writer();
    Keys secrets;
    Keys owners;
    for (const ChangeRow& change : changes) {
      // Our own mark is not in force until its writer is done, so that must be waited for too.
      if (change.topic == Topic::kSandboxes) news.changed.try_emplace(Topic::kNothing);
      if (change.writer != own) add_keys(change.keys, news.changed[change.topic]);
      if (change.topic == Topic::kOwnersOfSecrets) add_keys(change.keys, owners);
      if (change.topic == Topic::kSecrets || change.topic == Topic::kRoutineSecrets) {
        add_keys(change.keys, secrets);
      }
      if (change.topic == Topic::kMasterKey) EXEAT_TRY(mirror_all());
    }
    static const std::string kSelect = histories_where("owner = ?1 AND name = ?2");
    Histories fresh;
    for (const std::string& key : secrets) {
      const SecretRef ref = secret_at(key);
      if (ref.owner.starts_with(unkept_)) continue;
      EXEAT_TRY(connection_->queue(kSelect, {ref.owner, ref.name}, collect_histories(fresh)));
    }
    if (!secrets.empty()) EXEAT_TRY(connection_->settle());
    store_.mirror_.update(secrets, std::move(fresh), owners, read_.number);
    return {};
  }

  // Most beats may be lost in a crash of the database, since others count from their own return.
  Result<bool> try_to_beat(const MemberRow& self) {
    if (!connection_) return fail("the database {} is away", store_.location());
    bool was_live = false;
    EXEAT_TRY(connection_->queue("SELECT set_config('synchronous_commit', 'off', true)", {}));
    EXEAT_TRY(connection_->query(
        "UPDATE gateways SET beats = beats + 1, seen = now(), applied = ?3, recorded = ?4, "
        "revision = ?5 WHERE id = ?1 AND process = ?2 AND state = 'live' RETURNING 1",
        {self.id, store_.process_, self.applied, static_cast<int64_t>(self.recorded),
         self.revision},
        raise(was_live)));
    if (was_live) return true;

    bool has_twin = false;
    EXEAT_TRY(connection_->query(
        "SELECT FROM gateways WHERE id = ?1 AND process != ?2 AND state = 'live' "
        "AND seen > now() - interval '1 second'",
        {self.id, store_.process_}, raise(has_twin)));
    if (has_twin) {
      die("another gateway runs from a copy of this home; give each a home of its own");
    }
    EXEAT_TRY(put_member(*connection_, self, kLive, store_.process_));
    EXEAT_TRY(connection_->settle());
    return false;
  }

  PostgresStore& store_;
  const std::string unkept_;
  std::unique_ptr<PostgresConnection> connection_;
  ChangeRow read_;
  ChangeRow confirmed_;
  // Of the store's failed writes, as of those two.
  uint64_t read_failures_ = 0;
  uint64_t confirmed_failures_ = 0;
  // After so many of the pool's, a commit has gone through.
  uint64_t stalls_ = 0;
};

Result<std::unique_ptr<Subscription>> PostgresStore::subscribe(std::string_view unkept) {
  auto ear = std::make_unique<Ear>(*this, unkept);
  EXEAT_TRY(ear->begin());
  return ear;
}

// The newest of them stays, or those who have read it would take its absence for a gap.
Result<> PostgresStore::forget_old_changes() {
  EXEAT_TRY(change_quietly(
      "DELETE FROM changes WHERE number < (SELECT max(number) FROM (SELECT number, made "
      "FROM changes ORDER BY number LIMIT 200000) AS oldest WHERE made < now() - interval '2 "
      "hours')",
      {}));
  return {};
}

}  // namespace exeat::store
