// The custody of the audit log: sinks, holds and bodies.

#include "admin/routes.h"
#include "base/ascii.h"
#include "base/random.h"
#include "base/text.h"
#include "gateway/gateway.h"

namespace exeat::admin {

namespace {

json::object describe_hold(const audit::Hold& hold) {
  return {{"name", as_text(hold.name)},
          {"reason", text_or_null(hold.reason)},
          {"placed", hold.placed},
          {"actor", as_text(hold.actor)}};
}

Answer erase_all(gateway::BodyStore& bodies, const std::vector<std::string>& ids,
                 const std::string& actor) {
  uint64_t requests = 0;
  for (const std::string& id : ids) {
    const Result<uint64_t> erased = bodies.erase(id, actor);
    if (!erased) return Answer::error(400, erased.error().message);
    requests += *erased;
  }
  return {200, json::object{{"sandboxes", as_texts(ids)}, {"requests", requests}}};
}

}  // namespace

Outcome describe_audit(Call& call) {
  gateway::Custody& custody = call.gateway.custody();
  const config::AuditSettings& settings = call.gateway.config().audit;
  const std::vector<audit::Hold> placed = EXEAT_TRY(custody.holds().list());
  json::array holds;
  for (const audit::Hold& hold : placed) holds.push_back(describe_hold(hold));
  const std::vector<gateway::SinkStatus> statuses = custody.status_of(settings.sinks);
  // After them, so that none is ahead of it.
  const uint64_t synced = call.gateway.log().synced_seq();
  json::array sinks;
  for (const gateway::SinkStatus& sink : statuses) {
    sinks.push_back(json::object{{"name", sink.name},
                                 {"type", name_of(sink.type)},
                                 {"position", sink.position},
                                 {"behind", synced - sink.position},
                                 {"failures", sink.failures},
                                 {"rejected", sink.rejected},
                                 {"trouble", text_or_null(sink.trouble)}});
  }
  return json::object{
      {"gateway", call.gateway.log().gateway()},
      {"synced_seq", synced},
      {"sync", settings.log.syncs_always ? "always" : "periodic"},
      {"retention",
       text_or_null(settings.log.retention ? format_duration(*settings.log.retention) : "")},
      {"trouble", text_or_null(custody.trouble())},
      {"holds", std::move(holds)},
      {"sinks", std::move(sinks)}};
}

Outcome place_hold(Call& call) {
  const std::string name(trim(view_at(call.body, "name")));
  return describe_hold(
      EXEAT_TRY(call.about("name", call.gateway.custody().holds().place(
                                       name, text_at(call.body, "reason"), call.caller.actor))));
}

Outcome release_hold(Call& call) {
  return describe_hold(EXEAT_TRY(call.found(
      call.gateway.custody().holds().release(std::string(trim(call.subject)), call.caller.actor))));
}

Outcome read_bodies(Call& call) {
  const std::string id = to_upper(trim(call.subject));
  std::optional<json::value> bodies =
      EXEAT_TRY(call.about("id", call.gateway.custody().bodies().read(id, call.caller.actor)));
  if (bodies) return std::move(*bodies);
  return call.found(
      Outcome(fail("request {} has no bodies: none were captured, it has not ended, they have "
                   "expired or been erased, or their file was deleted; see `exeat log --type body`",
                   id)));
}

Outcome erase_bodies(Call& call) {
  std::vector<std::string> ids = texts_at(call.body, "sandboxes");
  for (std::string& id : ids) {
    id = to_upper(trim(id));
    if (time_in_id(id)) continue;
    return call.refuse(
        "sandboxes", fail("'{}' is not the id of a sandbox; the records of type `body` have those",
                          printable(id)));
  }
  return call.answer_with(Errand([ids, &bodies = call.gateway.custody().bodies(),
                                  actor = call.caller.actor](const std::stop_token&) {
    return [answer = erase_all(bodies, ids, actor)] { return answer; };
  }));
}

}  // namespace exeat::admin
