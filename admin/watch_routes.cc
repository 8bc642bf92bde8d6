// What the gateway has done, and how it is doing.

#include <fmt/format.h>

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "admin/description.h"
#include "admin/metrics.h"
#include "admin/routes.h"
#include "audit/find/latest.h"
#include "audit/find/query_text.h"
#include "base/ascii.h"
#include "config/embedded_files.h"
#include "gateway/gateway.h"

namespace exeat::admin {
namespace {

constexpr std::string_view kJson = "application/json";
constexpr std::string_view kPlain = "text/plain; charset=utf-8";

Result<audit::Query> read_query(Call& call) {
  const json::value& body = call.body;
  const audit::QueryText typed{
      text_at(body, "sandbox"), text_at(body, "user"),       texts_at(body, "label"),
      text_at(body, "host"),    text_at(body, "credential"), text_at(body, "decision"),
      text_at(body, "type"),    text_at(body, "id"),         text_at(body, "text"),
      text_at(body, "since"),   text_at(body, "until"),      text_at(body, "on")};
  if (trim(typed.sandbox).empty() && call.caller.role == Role::kLauncher) {
    return call.forbid("sandbox",
                       fail("a launcher reads the log of one sandbox at a time; add `sandbox`"));
  }
  Result<audit::Query, audit::BadCondition> query = audit::parse_query(typed, wall_now());
  if (!query) return call.refuse(query.error().name, query.error().error);
  query->hides_checkpoints = true;
  return std::move(query).take();
}

Outcome delegate_search(Call& call, Delegation command) {
  EXEAT_TRY(read_query(call));  // Once a stream has begun, it is too late for a 400.
  command.with(call.body, {"sandbox", "user", "label", "host", "credential", "decision", "type",
                           "id", "text", "since", "until", "on", "follow", "by", "format"});
  return call.answer_with(std::move(command));
}

Answer answer_of(const Result<audit::Page>& page) {
  if (!page) return Answer::error(500, page.error().message);
  return {.type = kJson,
          .text = fmt::format(R"({{"last_seq":{},"has_more":{},"records":[{}]}})", page->last_seq,
                              page->has_more, fmt::join(page->lines, ","))};
}

json::value report_on(Call& call, const std::vector<std::string>& troubles) {
  const std::string text = troubles.empty() ? "ok" : fmt::format("{}", fmt::join(troubles, "\n"));
  return call.answer_with(Answer{.status = troubles.empty() ? uint16_t{200} : uint16_t{503},
                                 .type = kPlain,
                                 .text = text + '\n'});
}

}  // namespace

Outcome search_log(Call& call) {
  constexpr int64_t kUsualLimit = 1000;
  const audit::Query query = EXEAT_TRY(read_query(call));
  const audit::Window window{
      static_cast<uint64_t>(integer_at(call.body, "after").value_or(0)),
      static_cast<uint64_t>(integer_at(call.body, "before").value_or(INT64_MAX)),
      static_cast<size_t>(integer_at(call.body, "limit").value_or(kUsualLimit))};
  return call.answer_with(Errand([query, window, folder = call.gateway.home().audit()](
                                     const std::stop_token& stopping) {
    return [answer = answer_of(audit::latest(folder, query, window, stopping))] { return answer; };
  }));
}

Outcome stream_log(Call& call) {
  return delegate_search(call, {{"log", "--json"}, Delegation::Output::kRecords});
}

Outcome group_log(Call& call) {
  return delegate_search(call, {{"log", "--json"}, Delegation::Output::kJson});
}

Outcome export_log(Call& call) {
  return delegate_search(call, {{"audit", "export"}, Delegation::Output::kBytes});
}

Outcome report_on_log(Call& call) {
  return delegate_search(call, {{"audit", "report"}, Delegation::Output::kPage});
}

Outcome describe_traffic(Call& call) {
  constexpr size_t kSteps = 60;
  const std::chrono::seconds length(integer_at(call.body, "step").value_or(1));
  json::array steps;
  for (const auto& [start, counts] : call.gateway.traffic().steps(length, kSteps)) {
    steps.push_back(json::object{{"start", format_time(start)},
                                 {"allowed", counts.allowed},
                                 {"approved", counts.approved},
                                 {"observed", counts.observed},
                                 {"denied", counts.denied}});
  }
  const Census census = census_of(call.gateway);
  return json::object{{"step", length.count()},
                      {"steps", std::move(steps)},
                      {"sandboxes", census.active},
                      {"in_flight", census.requests},
                      {"held", call.gateway.approvals().pending().size()},
                      {"troubles", as_texts(why_not_ready(call.gateway))}};
}

Outcome show_metrics(Call& call) {
  return call.answer_with(Answer{.type = "text/plain; version=0.0.4; charset=utf-8",
                                 .text = metrics_text(call.gateway)});
}

Outcome show_health(Call& call) { return report_on(call, why_unhealthy(call.gateway)); }

Outcome show_readiness(Call& call) { return report_on(call, why_not_ready(call.gateway)); }

Outcome show_description(Call& call) {
  return call.answer_with(Answer{.type = kJson, .text = std::string(description_text())});
}

Outcome show_schema(Call& call) {
  return call.answer_with(
      Answer{.type = kJson, .text = std::string(config::schema_files().front().text)});
}

}  // namespace exeat::admin
