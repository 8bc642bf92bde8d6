#include "cli/upkeep/past.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <fmt/format.h>

#include <array>
#include <utility>

#include "audit/find/search.h"
#include "audit/find/since.h"
#include "base/ascii.h"
#include "base/text.h"
#include "cli/audit/home_logs.h"
#include "config/amendments.h"

namespace exeat::cli {
namespace {

using Verdict = PastRequest::Verdict;

std::optional<Verdict> verdict_in(const json::value& record) {
  const std::string_view reason = view_at(record, "reason");
  const bool was_asked = member(record, "approved_by") != nullptr || reason == "not_approved";
  if (was_asked && std::ranges::count(texts_at(record, "held_by"), "head") > 0) {
    return Verdict::kAsk;
  }
  if (reason.empty()) {
    return member(record, "would_deny") != nullptr ? Verdict::kObserved : Verdict::kAllow;
  }
  const bool is_by_head =
      member(record, "acts") == nullptr &&
      (reason == "denied_by_rule" || (reason == "no_rule" && view_at(record, "rule").empty()));
  return is_by_head ? std::optional(Verdict::kDeny) : std::nullopt;
}

std::optional<PastRequest> request_in(const json::value& record) {
  const std::optional<Verdict> verdict = verdict_in(record);
  std::optional<Host> host = Host::parse(view_at(record, "host"));
  if (!verdict || !host) return std::nullopt;
  const std::string_view scheme = view_at(record, "scheme");
  PastRequest request{.verdict = *verdict,
                      .lacked_a_rule = view_at(record, "reason") == "no_rule",
                      .went_out = view_at(record, "decision") == "allow",
                      .id = view_at(record, "id"),
                      .profile = view_at(record, "profile"),
                      .sandbox = view_at(record, "sandbox"),
                      .credential = view_at(record, "credential")};
  if (scheme != "https") request.question.scheme = scheme == "http" ? Scheme::kHttp : Scheme::kTcp;
  request.question.authority = {std::move(*host),
                                static_cast<uint16_t>(integer_at(record, "port").value_or(0))};
  request.question.head.method = view_at(record, "method");
  request.question.head.target = view_at(record, "path");
  return request;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr auto kNames = std::to_array<std::string_view>({"allow", "observed", "ask", "deny"});
  return kNames.at(static_cast<size_t>(verdict));
}

PastProfiles::PastProfiles(const config::Snapshot& snapshot, std::vector<store::RuleRow> added)
    : snapshot_(snapshot), added_(std::move(added)) {
  std::erase_if(added_, [](const store::RuleRow& row) { return !row.sandbox.empty(); });
}

void PastProfiles::note(const json::value& record) {
  const std::string id = text_at(record, "sandbox");
  const std::string_view action = view_at(record, "action");
  if (action == "launched") {
    sandboxes_[id] = {{.allow = texts_at(record, "allow"), .presets = texts_at(record, "presets")},
                      texts_at(record, "secrets")};
  } else if (view_at(record, "type") == "rule" && !id.empty()) {
    std::vector<store::RuleRow>& rules = sandboxes_[id].rules;
    std::erase_if(rules,
                  [&](const store::RuleRow& row) { return row.id == view_at(record, "rule_id"); });
    if (action != "added") return;
    rules.push_back({.id = text_at(record, "rule_id"),
                     .kind = text_at(record, "kind"),
                     .text = text_at(record, "rule"),
                     .sandbox = id,
                     .credential = text_at(record, "credential"),
                     .marks = text_at(record, "marks")});
  }
}

const config::Profile& PastProfiles::of(const PastRequest& request) {
  static const Sandbox kPlain;
  const auto found = sandboxes_.find(request.sandbox);
  const Sandbox& sandbox = found != sandboxes_.end() ? found->second : kPlain;
  // An approval for the sandbox is recorded before the request that led to it.
  const auto counts = [&](const store::RuleRow& row) {
    return row.kind == config::kAddedAllow || request.verdict != Verdict::kAsk;
  };
  std::string key =
      fmt::format("{}\n{}\n\n{}\n", request.profile, fmt::join(sandbox.additions.allow, "\n"),
                  fmt::join(sandbox.additions.presets, "\n"));
  for (const store::RuleRow& row : sandbox.rules) key += counts(row) ? row.id : "";
  std::shared_ptr<const config::Profile>& kept = profiles_[key];
  if (kept) return *kept;

  std::vector<store::RuleRow> rows = added_;
  std::ranges::copy_if(sandbox.rules, std::back_inserter(rows), counts);
  auto profile = snapshot_.profile(request.profile);
  if (profile && !sandbox.additions.empty()) {
    profile = config::extend(**profile, sandbox.additions, {}, snapshot_.credentials);
  }
  kept = profile ? config::amend(*profile, rows, request.sandbox, snapshot_.credentials, wall_now())
                 : std::make_shared<const config::Profile>();
  return *kept;
}

bool PastProfiles::had_own_key(const PastRequest& request) const {
  const auto found = sandboxes_.find(request.sandbox);
  return found != sandboxes_.end() &&
         std::ranges::count(found->second.secrets, request.credential) > 0;
}

Result<uint64_t> read_past(const Context& context, const PastOptions& options,
                           PastProfiles& profiles,
                           const std::function<void(const PastRequest&)>& visit) {
  // A sandbox's own rules may be older than `since`.
  const audit::Query query{.sandbox = std::string(trim(options.sandbox)),
                           .types = {"request", "sandbox", "rule"},
                           .parses_itself = true};
  std::string first_time;
  if (!options.since.empty()) {
    const Result<WallTime> since = audit::parse_since(options.since, wall_now());
    if (!since) return fail("--since: {}", since.error().message);
    first_time = format_time(*since);
  }

  bool has_any = false;
  uint64_t left_out = 0;
  // Most records fit, and then parsing allocates nothing.
  std::array<unsigned char, 16384> memory{};
  json::parser parser;
  const HomeLogs logs = EXEAT_TRY(HomeLogs::open(context));
  EXEAT_TRY(logs.warn_of_missing_gateways());
  EXEAT_TRY(audit::search(logs.all(), query, [&](std::string_view line) -> Result<> {
    json::monotonic_resource arena(memory.data(), memory.size());
    boost::system::error_code error;
    parser.reset(&arena);
    parser.write(line, error);
    const json::value record = error ? json::value() : parser.release();
    parser.reset();
    has_any = true;
    if (!options.profile.empty() && view_at(record, "profile") != options.profile) return {};
    if (view_at(record, "type") != "request") {
      profiles.note(record);
    } else if (view_at(record, "time") >= first_time) {
      const std::optional<PastRequest> request = request_in(record);
      if (request) visit(*request);
      if (!request) ++left_out;
    }
    return {};
  }));
  if (has_any || query.sandbox.empty()) return left_out;
  return fail(
      "--sandbox: the log knows no sandbox '{}'; `exeat log --type sandbox` shows those that it "
      "does",
      printable(query.sandbox));
}

}  // namespace exeat::cli
