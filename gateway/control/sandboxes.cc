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
constexpr size_t kMaxSandboxesUnasked = 262144;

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

void describe_marks(audit::Batch& batch, const Sandboxes::Entry& entry, policy::Marks marks,
                    std::string_view actor) {
  for (const policy::Mark mark : policy::kMarks) {
    if (!marks.has(mark)) continue;
    audit::Record record = describe(batch, "marked", entry.row, actor);
    add_cause(record.text("mark", name_of(mark)), entry.terms.cause_of(mark));
  }
}

Result<> first_failure(std::initializer_list<Result<>> results) {
  for (const Result<>& result : results) {
    if (!result) return result;
  }
  return {};
}

}  // namespace

Sandboxes::Sandboxes(EventLoop& loop, const Parts& parts)
    : home_(parts.home),
      seat_(parts.seat),
      registry_(parts.registry),
      removals_(parts.removals),
      vault_(parts.vault),
      broker_(parts.broker),
      grants_(parts.grants),
      log_(parts.log),
      workers_(parts.workers),
      launch_log_(log_, broker_),
      sweep_timer_(loop, [this] { sweep(); }) {}

Result<Registry::Draft> Sandboxes::draft(const Application& application, std::string_view kind,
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
      .gateway = kind == kLaunched ? seat_.id : "",
      .marks = mark_rows(application.marks, {.text = application.cause_of_marks})};
  if (application.lifetime) {
    row.expires = wall_now() + *application.lifetime;
    sweep_by(*row.expires);
  }
  // An expiry frees a name at once, but a shared store must be told so.
  if (const Result<Entry*> namesake = registry_.find(row.name);
      namesake && (*namesake)->row.expires.value_or(WallTime::max()) <= wall_now() &&
      !(*namesake)->row.ended) {
    EXEAT_TRY(end(**namesake, "expired", kGatewayActor));
  }
  return registry_.draft(std::move(row), additions);
}

Result<Sandboxes::Entry*> Sandboxes::add(const Application& application, std::string_view kind,
                                         std::string identity, const config::Additions& additions) {
  Registry::Draft one = EXEAT_TRY(draft(application, kind, std::move(identity), additions));
  return registry_.add({std::move(one)}).front();
}

Result<> Sandboxes::open_gate(Entry& entry, const Result<>& prepared) {
  if (!prepared) return first_failure({prepared, discard(entry)});
  workers_.update(entry);
  return {};
}

std::vector<Result<Sandboxes::Registered>> Sandboxes::register_by_token(
    std::span<const Application> applications) {
  std::vector<Result<Registered>> outcomes;
  std::vector<Registry::Draft> drafts;
  for (const Application& application : applications) {
    std::string token = to_hex(random_bytes(kTokenBytes));
    Result<Registry::Draft> checked = draft(application, kByToken, token_key(token), {});
    outcomes.push_back(checked ? Result<Registered>(Registered{nullptr, std::move(token)})
                               : checked.error());
    if (checked) drafts.push_back(std::move(*checked));
  }
  const std::vector<Result<Entry*>> entries = registry_.add(std::move(drafts));
  audit::Batch batch;
  std::vector<const Entry*> registered;
  for (size_t i = 0, next = 0; i < outcomes.size(); ++i) {
    if (!outcomes[i]) continue;
    const Result<Entry*>& entry = entries[next++];
    if (!entry) {
      outcomes[i] = entry.error();
      continue;
    }
    outcomes[i]->entry = *entry;
    describe(batch, "registered", (*entry)->row, applications[i].actor);
    describe_marks(batch, **entry, (*entry)->terms.marks, applications[i].actor);
    registered.push_back(*entry);
  }
  if (registered.empty()) return outcomes;
  const Result<> recorded = log_.append(batch);
  if (recorded) workers_.update(registered);
  for (size_t i = 0; !recorded && i < outcomes.size(); ++i) {
    if (outcomes[i]) outcomes[i] = open_gate(*outcomes[i]->entry, recorded).error();
  }
  return outcomes;
}

void Sandboxes::register_by_claims(const Claims& claims) {
  register_unasked(
      {.user = claims.user, .labels = claims.labels, .profile_claim = claims.profile_claim}, kByJwt,
      claims.key);
}

void Sandboxes::register_unasked(const Application& application, std::string_view kind,
                                 const std::string& key) {
  if (registry_.find_by_key(key) != nullptr || registry_.unasked() >= kMaxSandboxesUnasked) return;
  const Result<Entry*> entry = add(application, kind, key, {});
  if (!entry) return report("cannot register a new sandbox: " + entry.error().message);
  if (*entry == nullptr) {
    Result<std::optional<store::SandboxRow>> theirs = seat_.fleet->sandbox_with(key);
    if (theirs && theirs->has_value()) adopt({theirs->value()});
    return;
  }
  audit::Batch batch;
  describe(batch, "registered", (*entry)->row, kGatewayActor);
  // If this fails, so will its requests, and each of those is told why.
  if (const Result<> recorded = log_.append(batch); !recorded) report(recorded.error().message);
  workers_.update(**entry);
}

Result<Sandboxes::Registered> Sandboxes::launch(const Application& application,
                                                const Launch& launch) {
  std::string token = launch.is_remote ? to_hex(random_bytes(kTokenBytes)) : "";
  Entry& entry =
      *EXEAT_TRY(launch.is_remote ? add(application, kRemote, token_key(token), launch.additions)
                                  : add(application, kLaunched, process_identity(launch.supervisor),
                                        launch.additions));
  EXEAT_TRY(open_gate(entry, store_and_record_launch(entry, launch, application.actor)));
  if (launch.is_leased) attached_.insert(entry.row.id);
  if (!launch.is_remote) sweep_by(wall_now() + std::chrono::seconds(1));
  return Registered{&entry, std::move(token)};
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
  describe_marks(batch, entry, entry.terms.marks, actor);
  return log_.append(batch);
}

Result<> Sandboxes::attach(std::string_view id, UniqueFd listener, UniqueFd dns) {
  const Entry& entry = *EXEAT_TRY(registry_.find(id));
  EXEAT_TRY(prepare_passed_sockets(listener.get(), dns.get()));
  const std::optional<SocketAddress> address = local_address(listener.get());
  if (!serves(entry.row) || !address) {
    return fail("only a sandbox launched here has a listener");
  }
  const orders::Listen order{entry.row.id,
                             {.identity = Door::Identity::kNamespace,
                              .address = *address,
                              .sandbox_key = key_of(entry.row)},
                             std::move(listener),
                             std::move(dns)};
  EXEAT_TRY(workers_.listen(order));
  attached_.insert(entry.row.id);
  return {};
}

Result<const Sandboxes::Entry*> Sandboxes::mark(std::string_view id, policy::Marks marks,
                                                const Cause& cause) {
  Entry& entry = *EXEAT_TRY(registry_.find(id));
  if (entry.settled_marks.has_all(marks)) return &entry;
  const bool is_shared = seat_.fleet != nullptr && !serves(entry.row);
  const bool is_news = !entry.terms.marks.has_all(marks);
  EXEAT_TRY(registry_.mark(entry, marks, cause));
  audit::Batch batch;
  describe_marks(batch, entry, entry.unrecorded_marks, kGatewayActor);
  const Result<> recorded = batch.empty() ? Result<>() : log_.append(batch);
  workers_.update(entry);
  EXEAT_TRY(recorded);
  entry.unrecorded_marks = {};
  if (!is_shared) entry.settled_marks = entry.terms.marks;
  // Another gateway may be forgetting it for having no marks. It would come back without these.
  if (is_shared && is_news && entry.row.kind == kByJwt) {
    const store::Keys own{entry.row.id};
    EXEAT_TRY(catch_up(&own));
    return EXEAT_TRY(registry_.find(*own.begin()));
  }
  return &entry;
}

Result<> Sandboxes::revoke_for(std::string_view id, const Cause& cause) {
  return end(*EXEAT_TRY(registry_.find(id)), "revoked", kGatewayActor, cause);
}

Result<const Sandboxes::Entry*> Sandboxes::revoke(std::string_view id_or_name,
                                                  std::string_view actor) {
  Entry& entry = *EXEAT_TRY(registry_.find(id_or_name));
  EXEAT_TRY(end(entry, "revoked", actor));
  return &entry;
}

Result<> Sandboxes::end(Entry& entry, std::string_view reason, std::string_view actor,
                        const Cause& cause) {
  // Ending twice stores the row again, in case the first time failed.
  const bool was_active = !entry.row.ended;
  const Result<bool> was_first = stop_and_store(entry, reason);
  Result<> stored = was_first ? Result<>() : was_first.error();
  if (!was_active) return stored;
  audit::Batch batch;
  audit::Record record = describe(batch, reason, entry.row, actor);
  if (!cause.text.empty()) add_cause(record, cause);
  // Every gateway of a fleet sees an expiry, and the first records it.
  const Result<> recorded = stored && !*was_first ? Result<>() : log_.append(batch);
  withdraw_privileges(entry);
  if (stored && !recorded) {
    return fail("{} is cut off, but that was not recorded: {}", entry.row.name,
                recorded.error().message);
  }
  return stored;
}

// Its traffic stops first, since a store may take seconds to fail. False if another gateway was
// first.
Result<bool> Sandboxes::stop_and_store(Entry& entry, std::string_view reason) {
  if (!entry.row.ended) {
    entry.terms.end_reason = reason;
    workers_.update(entry);
  }
  Result<bool> was_first = registry_.end(entry, reason);
  if (was_first) return was_first;
  sweep_by(wall_now() + std::chrono::seconds(1));
  // The ends that come with time would come again after a restart.
  if (reason != "revoked" && reason != "exited") return was_first;
  return removals_.owe(reason == "revoked" ? Removals::Kind::kRevocation : Removals::Kind::kExit,
                       entry.row.id, entry.row.name + " is cut off", was_first.error());
}

void Sandboxes::cut_off(Entry& entry) {
  workers_.stop_listening(entry.row.id);
  entry.terms.end_reason = "exited";
  workers_.update(entry);
  if (entry.row.kind != kRemote || entry.row.ended) return;
  // Its traffic comes through any gateway.
  if (const Result<bool> stored = stop_and_store(entry, "exited"); !stored) {
    report(stored.error().message);
  }
}

Result<> Sandboxes::finish(std::string_view id, std::string_view reason,
                           std::optional<int64_t> exit_status, std::string_view actor) {
  Entry& entry = *EXEAT_TRY(registry_.find(id));
  if (!is_booted(entry.row)) return fail("only a launched sandbox exits; revoke this one");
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
  workers_.forget(entry);
  const store::SandboxRow row = entry.row;
  // The row goes last, so that a crash in between leaves work for the next sweep.
  Result<> removed = is_booted(row) ? vault_.remove_owned_by(secret_owner(row.id)) : Result<>();
  if (removed) {
    removed = registry_.remove(entry);
  } else {
    registry_.forget(entry);
  }
  if (removed || !is_booted(row)) return removed;
  return removals_.owe(Removals::Kind::kSandbox, row.id, row.name + " is gone", removed.error());
}

bool Sandboxes::any_launched() {
  const std::vector<Entry*> entries = registry_.entries();
  return std::any_of(entries.begin(), entries.end(),
                     [this](const Entry* entry) { return serves(entry->row); });
}

}  // namespace exeat::gateway
