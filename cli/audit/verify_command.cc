#include <fmt/format.h>

#include "audit/fleet/fleet_proof.h"
#include "base/diagnostics.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/signing.h"
#include "cli/audit/commands.h"
#include "cli/audit/home_logs.h"
#include "cli/output.h"

namespace exeat::cli {

namespace {

constexpr size_t kMaxKeyFileBytes = size_t{1} << 20U;

json::value number_or_null(uint64_t number) {
  return number == 0 ? json::value() : json::value(number);
}

json::value number_or_null(std::optional<uint64_t> number) {
  return number ? json::value(*number) : json::value();
}

json::object to_json(const audit::Verdict& verdict) {
  if (const std::optional<audit::Fault>& fault = verdict.fault) {
    return {{"ok", false},
            {"fault", json::object{{"kind", audit::fault_name(fault->kind)},
                                   {"file", printable(fault->file)},
                                   {"line", number_or_null(fault->line)},
                                   {"seq", number_or_null(fault->seq)},
                                   {"detail", printable(fault->detail)}}}};
  }
  json::array restarts;
  for (const audit::Restart& restart : verdict.restarts) {
    restarts.push_back(json::object{{"cause", name_of(restart.cause)},
                                    {"seq", restart.seq},
                                    {"time", printable(restart.time)},
                                    {"unsigned", restart.unsigned_records},
                                    {"torn_bytes", restart.torn_bytes}});
  }
  json::array unfinished;
  for (const audit::Unfinished& request : verdict.unfinished) {
    unfinished.push_back(json::object{{"seq", request.seq}, {"id", printable(request.id)}});
  }
  return {{"ok", true},
          {"gateway", printable(verdict.gateway)},
          {"records", verdict.records()},
          {"segments", verdict.segments},
          {"first_seq", verdict.first_seq},
          {"last_seq", verdict.last.seq},
          {"first_time", printable(verdict.first_time)},
          {"last_time", printable(verdict.last_time)},
          {"last_hash", verdict.last.hash.view()},
          {"head_seq", number_or_null(verdict.head_seq)},
          {"unfinished_bytes", verdict.unfinished_bytes},
          {"keys", as_texts(verdict.keys)},
          {"keys_given", verdict.keys_were_given},
          {"checkpoints", verdict.checkpoints},
          {"signed_seq", verdict.signed_seq},
          {"closed", verdict.is_closed},
          {"witnessed_seq", number_or_null(verdict.witnessed_seq)},
          {"restart_count", verdict.restart_count},
          {"restarts", std::move(restarts)},
          {"unfinished_request_count", verdict.unfinished_count},
          {"unfinished_requests", std::move(unfinished)}};
}

Result<audit::Trust> read_trust(const TrustOptions& options) {
  audit::Trust trust{.witness_files = options.witness_files};
  for (const std::string& file : options.key_files) {
    std::string text = EXEAT_TRY(read_file(file, kMaxKeyFileBytes));
    // Windows PowerShell saves what a command prints as UTF-16.
    std::erase(text, '\0');
    const Result<std::vector<std::string>> keys = public_keys_in(text);
    if (!keys) return fail("{} {}; give what `exeat audit key` prints", file, keys.error().message);
    trust.keys.insert(trust.keys.end(), keys->begin(), keys->end());
  }
  return trust;
}

std::string lines_about(const audit::Verdict& verdict) {
  std::string text;
  for (const std::string& line : describe_sound(verdict)) text += printable(line) + '\n';
  return text;
}

std::string fault_of(const audit::MemberVerdict& each) {
  const audit::Fault& fault = each.verdict.fault.value();
  const bool is_missing = fault.kind == audit::Fault::Kind::kMissingGateway;
  return fmt::format("{}gateway {}{}: {}", is_missing ? "" : "the database's copy of ",
                     each.member.id, is_missing ? " is missing" : "", describe(fault));
}

// The home's own log is read from its folder too, and its verdict stands first.
Result<int> verify_all(const Context& context, const HomeLogs& logs, audit::Trust trust) {
  const std::vector<audit::MemberVerdict> verdicts =
      EXEAT_TRY(audit::verify_fleet(*logs.fleet(), trust, {logs.own_id(), logs.retention}));
  for (const audit::MemberVerdict& each : verdicts) trust.fleet.insert(each.member.id);
  audit::Verdict own = EXEAT_TRY(audit::verify(logs.folder, trust));
  for (const audit::MemberVerdict& each : verdicts) {
    if (own.fault || each.verdict.fault || each.member.id != own.gateway) continue;
    own.fault = EXEAT_TRY(audit::compare_with_copy(logs.folder, own, each.verdict));
  }
  std::vector<std::string> faults;
  if (own.fault) faults.push_back(describe(*own.fault));
  json::object whole = to_json(own);
  json::array gateways;
  std::string text = own.fault ? "" : lines_about(own);
  for (const audit::MemberVerdict& each : verdicts) {
    json::object one = to_json(each.verdict);
    one["gateway"] = printable(each.member.id);
    one["state"] = each.member.state.empty() ? json::value() : json::value(each.member.state);
    if (each.verdict.fault) {
      faults.push_back(fault_of(each));
      whole.emplace("fault", one["fault"]);
    } else if (each.member.id != own.gateway) {
      text += printable(fmt::format("gateway {} on {}, {}: {}, chain intact", each.member.id,
                                    each.member.host, each.member.state,
                                    counted(each.verdict.records(), "record"))) +
              '\n';
    }
    gateways.push_back(std::move(one));
  }
  whole["ok"] = faults.empty();
  whole["gateways"] = std::move(gateways);
  const int status = faults.empty() ? kSuccess : kFailure;
  if (context.json) return print(json::serialize(whole) + '\n', status);
  for (const std::string& fault : faults) report(fault);
  return faults.empty() ? print(text) : status;
}

}  // namespace

Result<audit::Trust> trust_in_home(const Context& context, TrustOptions options) {
  if (options.key_files.empty() && path_exists(context.home.audit_key())) {
    options.key_files = {context.home.audit_key()};
  }
  return read_trust(options);
}

Result<int> audit_verify(const Context& context, const VerifyOptions& options) {
  const std::string path = options.path.empty() ? context.home.audit() : options.path;
  if (!options.path.empty() && !path_exists(path)) {
    return fail("there is no {}; name a log's folder, a bundle or a segment", path);
  }
  const bool is_the_homes =
      canonical_path(path + "/.") == canonical_path(context.home.audit() + "/.");
  const audit::Trust trust =
      EXEAT_TRY(is_the_homes ? trust_in_home(context, options.trust) : read_trust(options.trust));
  const HomeLogs logs =
      EXEAT_TRY(HomeLogs::open(context, options.is_local || !options.path.empty()));
  if (logs.fleet() != nullptr) return verify_all(context, logs, trust);
  const audit::Verdict verdict = EXEAT_TRY(audit::verify(path, trust));
  if (context.json) {
    return print(json::serialize(to_json(verdict)) + '\n', verdict.fault ? kFailure : kSuccess);
  }
  if (verdict.fault) return Error{describe(*verdict.fault)};
  return print(lines_about(verdict));
}

Result<int> audit_key(const Context& context) {
  if (!path_exists(context.home.audit_key())) {
    return fail(
        "there is no {}; `exeat init` makes it, and so does `exeat audit status` in a home that "
        "has a vault",
        context.home.audit_key());
  }
  const audit::Trust trust = EXEAT_TRY(trust_in_home(context, {}));
  std::string pem;
  json::array keys;
  for (const std::string& key : trust.keys) {
    pem += EXEAT_TRY(public_key_pem(key));
    keys.emplace_back(to_base64(key));
  }
  return context.json ? print_json(json::object{{"pem", pem}, {"keys", std::move(keys)}})
                      : print(pem);
}

}  // namespace exeat::cli
