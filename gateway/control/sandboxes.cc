#include "gateway/control/sandboxes.h"

#include <unistd.h>

#include "base/diagnostics.h"
#include "base/encoding.h"
#include "base/random.h"
#include "gateway/identity/process_identity.h"
#include "gateway/net/socket.h"

namespace exeat::gateway {
namespace {

constexpr size_t kTokenBytes = 24;
// Anyone who can reach a listener with a profile makes a sandbox, so their number is bounded.
constexpr size_t kMaxSandboxesUnasked = 65536;

audit::Record describe(audit::Batch& batch, std::string_view action, const store::SandboxRow& row,
                       std::string_view actor) {
  audit::Record record = batch.add("sandbox");
  record.text("action", action)
      .text("sandbox", row.id)
      .text("sandbox_name", row.name)
      .text("kind", row.kind)
      .text("profile", row.profile)
      .text_or_null("user", row.user)
      .text_or_null("expires", row.expires ? format_time(*row.expires) : "")
      .text("actor", actor);
  if (row.kind == kByAddress) record.text("source", source_in(row.identity));
  if (row.kind == kByJwt) {
    record.text("issuer", issuer_in(row.identity)).text("source", subject_in(row.identity));
  }
  if (!row.labels.empty()) record.json("labels", row.labels);
  return record;
}

void add_cause(audit::Record& record, const Cause& cause) {
  record.text("cause", cause.text).text_or_null("request", cause.request);
}

// One record for each of the entry's marks that is not among `recorded`.
void describe_marks(audit::Batch& batch, const Sandboxes::Entry& entry, std::string_view actor,
                    policy::Marks recorded = {}) {
  for (const policy::Mark mark : policy::kMarks) {
    if (!entry.standing.marks.has(mark) || recorded.has(mark)) continue;
    audit::Record record = describe(batch, "marked", entry.row, actor);
    add_cause(record.text("mark", name_of(mark)), entry.standing.cause_of(mark));
  }
}

Result<> first_failure(std::initializer_list<Result<>> results) {
  for (const Result<>& result : results) {
    if (!result) return result;
  }
  return {};
}

}  // namespace

Sandboxes::Sandboxes(EventLoop& loop, const Home& home, Registry& registry, vault::Vault& vault,
                     vault::Broker& broker, Grants& grants, audit::Log& log, Workers& workers)
    : home_(home),
      registry_(registry),
      vault_(vault),
      broker_(broker),
      grants_(grants),
      log_(log),
      workers_(workers),
      launch_log_(log, broker),
      sweep_timer_(loop, [this] { sweep(); }) {}

Result<Sandboxes::Entry*> Sandboxes::add(const Application& application, std::string_view kind,
                                         std::string identity, const config::Additions& additions) {
  EXEAT_TRY(check_labels(application.labels));
  store::SandboxRow row{
      .name = application.name,
      .kind = std::string(kind),
      .identity = std::move(identity),
      .profile =
          application.profile.empty() ? std::string(config::kDefaultProfile) : application.profile,
      .user = application.user,
      .names = application.names,
      .labels = encode_labels(application.labels),
      .profile_claim = application.profile_claim,
      .marks = mark_rows(application.marks, {.text = application.cause_of_marks})};
  if (application.lifetime) {
    row.expires = wall_now() + *application.lifetime;
    sweep_by(*row.expires);
  }
  return registry_.add(std::move(row), additions);
}

Result<> Sandboxes::open_gate(Entry& entry, const Result<>& prepared) {
  if (!prepared) return first_failure({prepared, discard(entry)});
  workers_.update(entry.standing);
  return {};
}

Result<Sandboxes::Registered> Sandboxes::register_by_token(const Application& application) {
  std::string token = to_hex(random_bytes(kTokenBytes));
  Entry& entry = *EXEAT_TRY(add(application, kByToken, token_key(token), {}));
  audit::Batch batch;
  describe(batch, "registered", entry.row, application.actor);
  describe_marks(batch, entry, application.actor);
  EXEAT_TRY(open_gate(entry, log_.append(batch)));
  return Registered{&entry, std::move(token)};
}

void Sandboxes::register_by_claims(const Claims& claims) {
  register_unasked(
      {.user = claims.user, .labels = claims.labels, .profile_claim = claims.profile_claim}, kByJwt,
      claims.key);
}

void Sandboxes::register_unasked(const Application& application, std::string_view kind,
                                 const std::string& key) {
  if (registry_.find_by_key(key) != nullptr || registry_.size() >= kMaxSandboxesUnasked) return;
  const Result<Entry*> entry = add(application, kind, key, {});
  if (!entry) return report("cannot register a new sandbox: " + entry.error().message);
  audit::Batch batch;
  describe(batch, "registered", (*entry)->row, kGatewayActor);
  // If this fails, so will its requests, and each of those is told why.
  if (const Result<> recorded = log_.append(batch); !recorded) report(recorded.error().message);
  workers_.update((*entry)->standing);
}

Result<const Sandboxes::Entry*> Sandboxes::launch(const Application& application,
                                                  const Launch& launch) {
  Entry& entry = *EXEAT_TRY(
      add(application, kLaunched, process_identity(launch.supervisor), launch.additions));
  EXEAT_TRY(open_gate(entry, store_and_record_launch(entry, launch, application.actor)));
  if (launch.is_leased) attached_.insert(entry.row.id);
  sweep_by(wall_now() + std::chrono::seconds(1));
  return &entry;
}

Result<> Sandboxes::store_and_record_launch(Entry& entry, const Launch& launch,
                                            std::string_view actor) {
  std::vector<std::string> secret_names;
  for (const Secret& value : launch.secret_values) {
    secret_names.push_back(launch.additions.secrets.at(secret_names.size()).env);
    EXEAT_TRY(vault_.put({secret_names.back(), secret_owner(entry.row.id)}, value, wall_now()));
  }
  const SandboxScanner scanner = EXEAT_TRY(launch_log_.scanner_for(entry));
  audit::Batch batch;
  audit::Record record = describe(batch, "launched", entry.row, actor);
  LaunchLog::add(record, launch.details, scanner);
  record.texts("allow", scanner.masked(launch.additions.allow))
      .texts("presets", launch.additions.presets)
      .texts("secrets", secret_names);
  describe_marks(batch, entry, actor);
  return log_.append(batch);
}

Result<> Sandboxes::attach(std::string_view id, UniqueFd listener, UniqueFd dns) {
  const Entry& entry = *EXEAT_TRY(registry_.find(id));
  const std::optional<SocketAddress> address = local_address(listener.get());
  if (entry.row.kind != kLaunched || !address) {
    return fail("only a launched sandbox has a listener, and that must be a TCP socket");
  }
  attached_.insert(entry.row.id);
  workers_.listen(entry.row.id,
                  {.identity = Door::Identity::kLaunched,
                   .address = *address,
                   .sandbox_key = entry.standing.sandbox->key},
                  std::move(listener), std::move(dns));
  return {};
}

Result<> Sandboxes::mark(std::string_view id, policy::Marks marks, const Cause& cause) {
  Entry& entry = *EXEAT_TRY(registry_.find(id));
  std::atomic<policy::Marks>& settled = entry.standing.sandbox->settled_marks;
  if (settled.load().has_all(marks)) return {};
  EXEAT_TRY(registry_.mark(entry, marks, cause));
  audit::Batch batch;
  describe_marks(batch, entry, kGatewayActor, settled);
  const Result<> recorded = log_.append(batch);
  workers_.update(entry.standing);
  if (recorded) settled = entry.standing.marks;
  return recorded;
}

Result<> Sandboxes::revoke_for(std::string_view id, const Cause& cause) {
  return end(*EXEAT_TRY(registry_.find(id)), "revoked", kGatewayActor, cause);
}

Result<const Sandboxes::Entry*> Sandboxes::revoke(std::string_view id_or_name,
                                                  std::string_view actor) {
  Entry& entry = *EXEAT_TRY(registry_.find(id_or_name));
  const Result<> ended = end(entry, "revoked", actor);
  if (!ended) {
    return fail("{} is cut off, but may not stay so after a restart: {}", entry.row.name,
                ended.error().message);
  }
  return &entry;
}

Result<> Sandboxes::end(Entry& entry, std::string_view reason, std::string_view actor,
                        const Cause& cause) {
  // Ending twice stores the row again, in case the first time failed.
  const bool was_active = !entry.row.ended;
  Result<> stored = registry_.end(entry, was_active ? std::string(reason) : entry.row.end_reason);
  if (!was_active) return stored;
  audit::Batch batch;
  audit::Record record = describe(batch, reason, entry.row, actor);
  if (!cause.text.empty()) add_cause(record, cause);
  const Result<> recorded = log_.append(batch);
  workers_.update(entry.standing);
  withdraw_privileges(entry);
  return first_failure({stored, recorded});
}

void Sandboxes::cut_off(Entry& entry) {
  workers_.stop_listening(entry.row.id);
  entry.standing.end_reason = "exited";
  workers_.update(entry.standing);
}

Result<> Sandboxes::finish(std::string_view id, std::string_view reason,
                           std::optional<int64_t> exit_status, std::string_view actor) {
  Entry& entry = *EXEAT_TRY(registry_.find(id));
  if (entry.row.kind != kLaunched) return fail("only a launched sandbox exits; revoke this one");
  cut_off(entry);
  const Result<> commands = launch_log_.end_commands_of(entry, actor);
  unlink(home_.supervisor_socket(entry.row.id).c_str());  // In case its supervisor was killed.

  audit::Batch batch;
  audit::Record record = describe(batch, "exited", entry.row, actor);
  record.text("reason", reason);
  if (exit_status) record.number("exit_status", *exit_status);
  const Result<> recorded = log_.append(batch);
  withdraw_privileges(entry);
  return first_failure({commands, recorded, discard(entry)});
}

void Sandboxes::withdraw_privileges(const Entry& entry) {
  grants_.close_all_of(entry);
  broker_.end_sandbox(entry.row.id);
}

Result<> Sandboxes::discard(Entry& entry) {
  attached_.erase(entry.row.id);
  workers_.forget(entry.standing);
  // The row goes last, so that a crash in between leaves work for the next sweep.
  if (entry.row.kind == kLaunched) EXEAT_TRY(vault_.remove_owned_by(secret_owner(entry.row.id)));
  return registry_.remove(entry);
}

bool Sandboxes::any_launched() {
  const std::vector<Entry*> entries = registry_.entries();
  return std::any_of(entries.begin(), entries.end(),
                     [](const Entry* entry) { return entry->row.kind == kLaunched; });
}

}  // namespace exeat::gateway
