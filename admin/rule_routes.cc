// The rules that are added without touching the config.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "admin/routes.h"
#include "audit/find/latest.h"
#include "base/ascii.h"
#include "base/errands.h"
#include "base/random.h"
#include "base/text.h"
#include "config/amendments.h"
#include "config/question.h"
#include "config/warnings.h"
#include "gateway/gateway.h"
#include "policy/path_tree.h"

namespace exeat::admin {
namespace {

using store::RuleRow;

json::object describe(gateway::Gateway& gateway, const RuleRow& row) {
  const auto sandbox = gateway.registry().find(row.sandbox);
  return {
      {"id", text_or_null(row.id)},
      {"kind", row.kind},
      {"rule", row.text},
      {"profile", row.profile},
      {"sandbox", text_or_null(row.sandbox)},
      {"sandbox_name", text_or_null(sandbox ? (*sandbox)->row.name : "")},
      {"credential", text_or_null(row.credential)},
      {"marks", to_json(policy::Marks::parse({&row.marks, row.marks.empty() ? 0U : 1U})->names())},
      {"created", format_time(row.created)},
      {"expires", time_or_null(row.expires)},
      {"request", text_or_null(row.request)},
      {"actor", row.actor}};
}

Result<json::value> find_request(const audit::Logs& logs, const std::string& id,
                                 const std::stop_token& stopping) {
  // A request is recorded after its id was made, unless the clock has been set back.
  const std::optional<WallTime> made = time_in_id(id);
  if (!made) {
    return fail(
        "'{}' is not a request's id, which has 26 letters and digits; copy it from the denial or "
        "from `exeat log`",
        printable(id));
  }
  const audit::Query query{.since = *made - std::chrono::hours(1), .types = {"request"}, .id = id};
  const audit::Page page = EXEAT_TRY(audit::latest(logs.folder, query, {.limit = 1}, stopping));
  if (!page.lines.empty()) return parse_json(page.lines.front());
  // Another gateway's copy is a little behind its log.
  const Instant deadline = Instant::clock::now() + std::chrono::seconds(2);
  while (logs.fleet != nullptr) {
    std::string found;
    audit::Query around = query;
    around.since = *made - std::chrono::minutes(1);
    around.until = *made + std::chrono::hours(1);
    EXEAT_TRY(audit::search(logs, around, [&found](std::string_view line) {
      found = line;
      return Result<>();
    }));
    if (!found.empty()) return parse_json(found);
    if (Instant::clock::now() > deadline || !pause_for(Duration(200), stopping)) break;
  }
  return fail(
      "the log has no request {}; it may be another home's, or one of so many denials that it was "
      "only counted",
      id);
}

// The method, the place and the path of a request that lacked a rule, and nothing wider.
Result<std::string> narrow_rule(const json::value& record) {
  const std::string_view reason = view_at(record, "reason");
  if (reason.empty() && member(record, "would_deny") == nullptr) {
    return fail("that request was allowed; there is nothing to add");
  }
  if (!reason.empty() && (reason != "no_rule" || !view_at(record, "rule").empty())) {
    return fail("no added rule would help that request, which {} ({})",
                printable(view_at(record, "message")), reason);
  }
  const std::string_view path = view_at(record, "path");
  const std::optional<Host> host = Host::parse(view_at(record, "host"));
  const bool is_whole = path.find("****") == std::string_view::npos &&
                        path.find("\uFFFD") == std::string_view::npos &&
                        path.size() < policy::kMaxPatternBytes;
  if (!host || !is_whole) {
    return fail(
        "part of that request's address is masked or cut in the log; write the rule yourself: "
        "exeat allow RULE");
  }
  const Authority place{*host, static_cast<uint16_t>(integer_at(record, "port").value_or(0))};
  const std::string_view scheme = view_at(record, "scheme");
  if (scheme == "tcp") return "tcp://" + place.to_string(0);
  const bool is_plain = scheme == "http";
  return fmt::format("{} {}{}{}", view_at(record, "method"), is_plain ? "http://" : "",
                     place.to_string(is_plain ? 80 : 443), policy::literal_path(path));
}

// What the operator should know of a rule that is valid.
std::vector<std::string> notes_on(const policy::Rule& rule, const config::Profile& profile,
                                  const config::Origins& origins) {
  std::vector<std::string> notes;
  const policy::Site& site = rule.pattern.site;
  if (auto obstacle = config::address_obstacle(rule, site.host.base(), origins)) {
    notes.push_back(*obstacle + ", which only the config can give it");
  }
  for (const auto& credential : profile.credentials) {
    if (rule.credential || site.scheme_or_default() != Scheme::kHttps ||
        !credential->may_go_to_all_of(site)) {
      continue;
    }
    notes.push_back(
        fmt::format("the rule sends no credential, and lets the sandbox bring its own; to send "
                    "{0}, add --credential {0}",
                    credential->name));
  }
  if (const Result<config::Question> question = config::Question::parse(rule.text)) {
    const config::Answer answer = config::answer_to(*question, profile, origins);
    if (answer.rule != nullptr && answer.decision == "deny") {
      notes.push_back(fmt::format("'{}' ({}) beats it", quote(*answer.rule), answer.rule->source));
    }
    if (answer.allowed_by != nullptr && !answer.is_observed) {
      notes.push_back(
          fmt::format("'{}' ({}) comes first, and supplies the options where both match",
                      quote(*answer.allowed_by), answer.allowed_by->source));
    }
  }
  return notes;
}

Answer add(gateway::Gateway& gateway, RuleRow row, bool is_dry_run) {
  const auto refuse = [](std::string_view field, const Error& error) {
    return Answer::error(400, error.message, field);
  };
  Result<std::shared_ptr<const config::Profile>> profile = gateway.config().profile(row.profile);
  if (!row.sandbox.empty()) {
    const auto sandbox = gateway.registry().find(row.sandbox);
    if (!sandbox) return refuse("sandbox", sandbox.error());
    if ((*sandbox)->row.ended) {
      return refuse("sandbox", fail("{} is {}; name an active sandbox", (*sandbox)->row.name,
                                    (*sandbox)->row.end_reason));
    }
    row.sandbox = (*sandbox)->row.id;
    row.profile = (*sandbox)->row.profile;
    profile = (*sandbox)->terms.profile;
  }
  if (!profile) return refuse("profile", profile.error());
  if (const auto bare = config::added_rule({.text = row.text}, **profile, {}); !bare) {
    return refuse(row.request.empty() ? "rule" : "from", bare.error());
  }
  const Result<policy::Rule> rule =
      config::added_rule(row, **profile, gateway.config().credentials);
  if (!rule) return refuse("credential", rule.error());
  row.text = rule->text;

  const Result<RuleRow> added = is_dry_run ? row : gateway.rulebook().add(row);
  if (!added) return refuse("", added.error());
  json::object answer = describe(gateway, *added);
  answer["notes"] = as_texts(notes_on(*rule, **profile, gateway.config().origins));
  return {200, std::move(answer)};
}

Result<RuleRow> read_wish(Call& call) {
  const json::value& body = call.body;
  RuleRow row{.kind = std::string(config::kAddedAllow),
              .text = text_at(body, "rule"),
              .profile = text_at(body, "profile"),
              .sandbox = text_at(body, "sandbox"),
              .credential = text_at(body, "credential"),
              .created = wall_now(),
              .request = to_upper(trim(view_at(body, "from"))),
              .actor = call.caller.actor};
  if (row.text.empty() && row.request.empty()) {
    return call.refuse("rule", fail("give a `rule`, or the id of a denied request in `from`"));
  }
  if (!row.profile.empty() && !row.sandbox.empty()) {
    return call.refuse("profile",
                       fail("a rule is for a `profile` or for one `sandbox`; keep one of them"));
  }
  const policy::Marks marks =
      EXEAT_TRY(call.about("marks", policy::Marks::parse(texts_at(body, "marks"))));
  row.marks = fmt::format("{}", fmt::join(marks.names(), ","));
  if (member(body, "ttl") == nullptr) return row;
  const Duration time = EXEAT_TRY(parse_duration(view_at(body, "ttl")));
  if (time == Duration::zero()) {
    return call.refuse("ttl", fail("the ttl is zero; leave it out for none"));
  }
  row.expires = row.created + time;
  return row;
}

}  // namespace

Outcome list_rules(Call& call) {
  json::array listed;
  for (const RuleRow& row : call.gateway.rulebook().rows()) {
    listed.push_back(describe(call.gateway, row));
  }
  return listed;
}

Outcome add_rule(Call& call) {
  RuleRow row = EXEAT_TRY(read_wish(call));
  const bool is_dry_run = flag_at(call.body, "dry_run");
  gateway::Gateway& gateway = call.gateway;
  if (row.request.empty()) {
    if (row.profile.empty()) row.profile = config::kDefaultProfile;
    return call.answer_with(add(gateway, std::move(row), is_dry_run));
  }
  return call.answer_with(Errand([&gateway, row, is_dry_run,
                                  logs = audit::Logs(gateway.home().audit(), gateway.seat().fleet)](
                                     const std::stop_token& stopping) mutable {
    return
        [&gateway, row, is_dry_run, record = find_request(logs, row.request, stopping)]() mutable {
          if (!record) return Answer::error(404, record.error().message, "from");
          const Result<std::string> text = row.text.empty() ? narrow_rule(*record) : row.text;
          if (!text) return Answer::error(400, text.error().message, "from");
          row.text = *text;
          if (row.profile.empty()) row.profile = text_at(*record, "profile");
          return add(gateway, row, is_dry_run);
        };
  }));
}

Outcome remove_rule(Call& call) {
  gateway::Rulebook& rulebook = call.gateway.rulebook();
  if (std::ranges::count(rulebook.rows(), to_upper(trim(call.subject)), &RuleRow::id) == 0) {
    call.status = 404;
  }
  const RuleRow row = EXEAT_TRY(rulebook.remove(call.subject, call.caller.actor));
  return describe(call.gateway, row);
}

}  // namespace exeat::admin
