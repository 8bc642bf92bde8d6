#pragma once

#include <optional>
#include <string>

#include "admin/api.h"
#include "base/clock.h"
#include "base/secret.h"

// What each route of the control API does. api.cc has the table.
namespace exeat::admin {

struct Call {
  gateway::Gateway& gateway;
  Services* services;
  Caller& caller;
  Request& request;
  // The members of the JSON body and of the query, which openapi.json has vouched for.
  json::value body;
  // What stood for the {variable} in the route's path.
  std::string subject;

  // A handler that sets this is answered by it, and not by its outcome.
  std::optional<Reply> reply;
  // These two say more about an error.
  uint16_t status = 400;
  std::string field;

  template <typename T>
  Result<T> about(std::string_view name, Result<T> result) {
    if (!result) field = name;
    return result;
  }

  template <typename T>
  Result<T> found(Result<T> result) {
    if (!result) status = 404;
    return result;
  }

  Error refuse(std::string_view name, Error error) {
    field = name;
    return error;
  }

  Error forbid(std::string_view name, Error error) {
    status = 403;
    return refuse(name, std::move(error));
  }

  json::value answer_with(Reply other) {
    reply = std::move(other);
    return nullptr;
  }
};

using Outcome = Result<json::value>;

Outcome describe_gateway(Call& call);
Outcome reload(Call& call);
Outcome give_way(Call& call);
Outcome describe_ca(Call& call);
Outcome rotate_ca(Call& call);

Outcome list_secrets(Call& call);
Outcome set_secret(Call& call);
Outcome remove_secret(Call& call);
Outcome import_secrets(Call& call);
Outcome list_versions(Call& call);
Outcome roll_back_secret(Call& call);
Outcome rotate_master_key(Call& call);
Outcome back_up(Call& call);

Outcome describe_store(Call& call);
Outcome retire_gateway(Call& call);

Outcome list_grants(Call& call);
Outcome open_grant(Call& call);
Outcome close_grant(Call& call);

Outcome start_login(Call& call);
Outcome describe_login(Call& call);
Outcome answer_login(Call& call);

Outcome list_sandboxes(Call& call);
Outcome add_sandbox(Call& call);
Outcome show_sandbox(Call& call);
Outcome revoke_sandbox(Call& call);

Outcome describe_launching(Call& call);
Outcome attach_sandbox(Call& call);
Outcome start_command(Call& call);
Outcome end_command(Call& call);
Outcome note_event(Call& call);
Outcome screen_files(Call& call);
Outcome cut_off_sandbox(Call& call);
Outcome end_sandbox(Call& call);

Outcome list_rules(Call& call);
Outcome add_rule(Call& call);
Outcome remove_rule(Call& call);

Outcome list_approvals(Call& call);
Outcome show_approval(Call& call);
Outcome approve_request(Call& call);
Outcome deny_request(Call& call);

Outcome list_tokens(Call& call);
Outcome create_token(Call& call);
Outcome remove_token(Call& call);
Outcome describe_caller(Call& call);
Outcome open_console(Call& call);
Outcome enter_console(Call& call);

Outcome search_log(Call& call);
Outcome describe_audit(Call& call);
Outcome place_hold(Call& call);
Outcome release_hold(Call& call);
Outcome read_bodies(Call& call);
Outcome erase_bodies(Call& call);
Outcome describe_traffic(Call& call);
Outcome show_metrics(Call& call);
Outcome show_health(Call& call);
Outcome show_readiness(Call& call);
Outcome show_description(Call& call);
Outcome show_schema(Call& call);

// Those from here on are delegated.
Outcome create_sandbox(Call& call);
Outcome remove_sandbox(Call& call);
Outcome execute(Call& call);
Outcome pause_sandbox(Call& call);
Outcome resume_sandbox(Call& call);
Outcome diff_sandbox(Call& call);
Outcome read_from_sandbox(Call& call);
Outcome write_to_sandbox(Call& call);
Outcome copy_files(Call& call);
Outcome take_snapshot(Call& call);
Outcome list_snapshots(Call& call);
Outcome remove_snapshot(Call& call);
Outcome warm_pool(Call& call);
Outcome list_images(Call& call);
Outcome build_image(Call& call);
Outcome import_image(Call& call);
Outcome remove_image(Call& call);

Outcome run_doctor(Call& call);
Outcome check_config(Call& call);
Outcome explain_request(Call& call);
Outcome list_presets(Call& call);
Outcome show_preset(Call& call);
Outcome list_detectors(Call& call);
Outcome scan_bytes(Call& call);
Outcome learn_rules(Call& call);
Outcome replay_log(Call& call);
Outcome stream_log(Call& call);
Outcome group_log(Call& call);
Outcome verify_log(Call& call);
Outcome show_audit_key(Call& call);
Outcome export_log(Call& call);
Outcome report_on_log(Call& call);
Outcome reindex_log(Call& call);

// Reads the base64 in `object` under "value".
Result<Secret> secret_in(const json::value& object);
json::value text_or_null(std::string_view text);
json::value time_or_null(std::optional<WallTime> time);

}  // namespace exeat::admin
