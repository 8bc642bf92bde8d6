#include "gateway/exchange/trail.h"

#include <algorithm>
#include <span>

#include "base/ascii.h"
#include "base/text.h"

namespace exeat::gateway {
namespace {

constexpr size_t kMaxRecordedMethod = 32;
constexpr size_t kMaxRecordedPath = 2048;
constexpr size_t kMaxRecordedActs = 32;
constexpr size_t kMaxRecordedActName = 128;

// Masks before it shortens, so that the cut cannot leave half a secret unrecognised.
std::string masked(const inspect::Inspector& inspector, std::string_view text, size_t limit) {
  std::string safe = inspector.for_the_record(text);
  if (safe.size() > limit) return safe.substr(0, limit) + "...";
  return safe;
}

std::string_view name_of(Ending ending) {
  switch (ending) {
    case Ending::kComplete: return "complete";
    case Ending::kClientLeft: return "client_left";
    case Ending::kOriginFailed: return "origin_failed";
    case Ending::kRefused: return "refused";
    case Ending::kCut: return "cut";
    case Ending::kIdle: return "idle";
  }
  return {};
}

void add_number_or_null(audit::Record& record, std::string_view key, int64_t number) {
  if (number == 0) {
    record.json(key, "null");
  } else {
    record.number(key, number);
  }
}

void add_findings(audit::Record& record, const inspect::Findings& findings) {
  std::string list = "[";
  for (const inspect::Finding& finding : findings) {
    list += list.size() == 1 ? R"({"detector":)" : R"(,{"detector":)";
    append_json_string(list, finding.detector);
    list += fmt::format(R"(,"direction":"{}","part":"{}","action":"{}","count":{}}})",
                        name_of(finding.direction), name_of(finding.part), name_of(finding.action),
                        finding.count);
  }
  record.json("findings", list + ']');
}

void add_denial(audit::Record& record, const Denial& denial) {
  record.text("reason", name_of(denial.reason)).text("message", denial.message);
  if (!denial.detail.empty()) record.text("detail", denial.detail);
}

void add_request(audit::Record& record, const Trail& trail, const Sandbox& sandbox) {
  record.text("id", trail.id)
      .text("profile", trail.profile)
      .text_or_null("user", sandbox.user)
      .text_or_null("method", trail.method)
      .text_or_null("scheme", trail.scheme ? scheme_name(*trail.scheme) : "")
      .text_or_null("host", trail.host);
  add_number_or_null(record, "port", trail.port);
  record.text_or_null("path", trail.path)
      .text_or_null("rule", trail.rule)
      .text("config", trail.config_revision);
  if (!trail.held_by.empty()) record.texts("held_by", trail.held_by);
  if (trail.act_count == 0) return;
  record.texts("acts", trail.acts).number("act_count", static_cast<int64_t>(trail.act_count));
}

}  // namespace

std::string masked_host_name(const inspect::Inspector& inspector, std::string_view as_sent) {
  // Masked twice: a token is known by its capitals, and a secret may show only without them.
  const std::string once = inspector.name_for_the_record(as_sent);
  std::string lowered = to_lower(once);
  if (lowered == once) return lowered;
  return inspector.name_for_the_record(lowered);
}

std::string masked_act(const inspect::Inspector& inspector, const policy::Act& act) {
  std::string text(name_of(act.kind));
  if (!act.name.empty()) text += ' ' + masked(inspector, act.name, kMaxRecordedActName);
  return text;
}

void Trail::describe(const RequestHead& head, const Target* target,
                     const inspect::Inspector& inspector) {
  method = masked(inspector, head.method, kMaxRecordedMethod);
  path = masked(inspector, head.path(), kMaxRecordedPath);
  if (target == nullptr) return;
  scheme = target->scheme;
  const Host& named = target->authority.host;
  const std::string_view sent = std::string_view(head.authority).substr(0, named.text().size());
  host = masked_host_name(inspector, named.is_address() ? named.text() : sent);
  port = target->authority.port;
}

void Trail::shorten_unscanned(const policy::RuleSet& rules) {
  const bool is_named = std::ranges::any_of(rules.rules(), [this](const policy::Rule& each) {
    return each.pattern.site.host.base().text() == host;
  });
  for (std::string* const text : {&method, &host, &path}) {
    if (text->size() < inspect::kMinSecretBytes || (text == &host && is_named)) continue;
    text->replace(inspect::kMinSecretBytes - 1, text->size(), "...");
  }
}

void Trail::note(const policy::Acts& asked, const inspect::Inspector& inspector) {
  act_count = asked.size();
  for (const policy::Act& act : std::span(asked).first(std::min(act_count, kMaxRecordedActs))) {
    acts.push_back(masked_act(inspector, act));
  }
}

const inspect::Finding* Trail::finding_with(inspect::Consequence consequence) const {
  const auto found = std::ranges::find(findings, consequence, &inspect::Finding::consequence);
  return found == findings.end() ? nullptr : &*found;
}

std::string Trail::subject() const {
  if (!scheme) return {};
  const bool is_v6 = host.find(':') != std::string::npos;
  return fmt::format("{} {}{}{}{}", method,
                     scheme == Scheme::kHttps ? "" : fmt::format("{}://", scheme_name(*scheme)),
                     is_v6 ? '[' + host + ']' : host,
                     port == default_port(*scheme) ? "" : ':' + std::to_string(port), path);
}

void Trail::record_allowed(Recorder& recorder, const Sandbox& sandbox) const {
  audit::Record record = recorder.add("request", &sandbox);
  add_request(record, *this, sandbox);
  record.text("decision", "allow").json("reason", "null").text_or_null("credential", credential);
  add_number_or_null(record, "secret_version", secret_version);
  if (is_observed) record.text("would_deny", name_of(Reason::kNoRule));
  if (!approved_by.empty()) record.text("approved_by", approved_by);
  if (!grant.empty()) record.text("grant", grant);
  if (!upgrade.empty()) record.text("upgrade", upgrade);
}

void Trail::record_denied(Recorder& recorder, const Sandbox& sandbox, const Denial& denial) const {
  std::optional<audit::Record> record = recorder.add_denial("request", &sandbox);
  if (!record) return;
  add_request(*record, *this, sandbox);
  record->text("decision", "deny");
  add_denial(*record, denial);
  record->json("credential", "null").json("secret_version", "null");
  add_findings(*record, findings);
}

void Trail::record_result(Recorder& recorder, const Sandbox& sandbox, Ending ending,
                          const Denial* denial) const {
  audit::Record record = recorder.add("result", &sandbox);
  record.text("id", id).text("host", host);
  add_number_or_null(record, "status", status);
  record.number("bytes_sent", static_cast<int64_t>(bytes_sent))
      .number("bytes_received", static_cast<int64_t>(bytes_received))
      .number("duration_ms", duration.count())
      .flag("inspected", inspected && !inspect::has_uninspected(findings))
      .text("end", name_of(ending));
  if (tokens > 0) {
    record.number("tokens", static_cast<int64_t>(tokens))
        .flag("tokens_estimated", tokens_are_estimated);
  }
  add_findings(record, findings);
  if (denial == nullptr) return;
  if (denial->is_decision()) record.text("decision", "deny");
  add_denial(record, *denial);
}

}  // namespace exeat::gateway
