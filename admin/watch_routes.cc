// What the gateway has done, and how it is doing.

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "admin/description.h"
#include "admin/metrics.h"
#include "admin/routes.h"
#include "audit/latest.h"
#include "audit/query_text.h"
#include "audit/since.h"
#include "base/ascii.h"
#include "config/embedded_files.h"
#include "gateway/gateway.h"
#include <fmt/format.h>

namespace exeat::admin {
namespace {

constexpr std::string_view kJson = "application/json";
constexpr std::string_view kPlain = "text/plain; charset=utf-8";

Result<audit::Query> read_query(Call& call) {
  const json::value& body = call.body;
  audit::Query query{.sandbox = std::string(trim(view_at(body, "sandbox"))),
                     .id = to_upper(trim(view_at(body, "id"))),
                     .text = text_at(body, "text")};
  if (query.sandbox.empty() && call.caller.role == Role::kLauncher) {
    return call.forbid("sandbox",
                       fail("a launcher reads the log of one sandbox at a time; add `sandbox`"));
  }
  query.host = EXEAT_TRY(call.about("host", audit::parse_host(view_at(body, "host"))));
  query.decision =
      EXEAT_TRY(call.about("decision", audit::parse_decision(view_at(body, "decision"))));
  query.types = EXEAT_TRY(call.about("type", audit::parse_types(view_at(body, "type"))));
  if (member(body, "since") != nullptr) {
    query.since =
        EXEAT_TRY(call.about("since", audit::parse_since(view_at(body, "since"), wall_now())));
  }
  return query;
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
  EXEAT_TRY(read_query(call));  // Once the stream has begun, it is too late for a 400.
  Delegation command{{"log", "--json"}, Delegation::Output::kRecords};
  command.with(call.body, {"sandbox", "host", "decision", "type", "id", "text", "since", "follow"});
  return call.answer_with(std::move(command));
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
