// The routes that one of exeat's own commands serves.

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "admin/routes.h"
#include "base/encoding.h"
#include "base/http_message.h"

namespace exeat::admin {
namespace {

using Output = Delegation::Output;

Delegation command(std::vector<std::string> words, Output output = Output::kJson) {
  if (output == Output::kJson || output == Output::kVerdict) words.emplace_back("--json");
  return {std::move(words), output};
}

// It takes `command`, which may be a temporary that with() has returned.
Outcome delegate(Call& call, Delegation& command) { return call.answer_with(std::move(command)); }

Outcome on_sandbox(Call& call, std::string verb) {
  return call.answer_with(command({"sandbox", std::move(verb), call.subject}));
}

// For a route whose path ends in a name.
Outcome on_subject(Call& call, std::vector<std::string> words, std::string_view field) {
  return delegate(call,
                  command(std::move(words)).with_word(json::object{{field, call.subject}}, field));
}

// Whoever can name a path of the gateway's machine can read or write it.
Result<> keep_from_host(Call& call, std::string_view field) {
  if (member(call.body, field) == nullptr) return {};
  if (!is_among(call.caller.role, Role::kOwner | Role::kAdmin)) {
    return call.forbid(
        field, fail("`{}` names a path on the gateway's machine, which only an admin may", field));
  }
  if (view_at(call.body, field).starts_with('/')) return {};
  return call.refuse(field,
                     fail("`{}` is a path on the gateway's machine; start it with '/'", field));
}

void add_shape(Delegation& command, const json::value& body) {
  command.with(body, {"profile", "isolation", "require_kvm", "image", "cpus", "memory", "disk",
                      "processes"});
}

// Their values travel on standard input. As variables, they could be named LD_PRELOAD.
Result<> add_secrets(Call& call, Delegation& command) {
  const json::value* const secrets = member(call.body, "secrets");
  if (secrets == nullptr) return {};
  json::array flags;
  json::object values;
  for (const json::value& secret : secrets->get_array()) {
    const std::vector<std::string> hosts = texts_at(secret, "hosts");
    const std::string variable = text_at(secret, "env");
    flags.emplace_back(
        fmt::format("{}{}{}", variable, hosts.empty() ? "" : "@", fmt::join(hosts, ",")));
    EXEAT_TRY(call.about("secrets", secret_in(secret)));
    values[variable] = secret.at("value");
  }
  command.with(json::object{{"secrets", std::move(flags)}}, {"secrets:secret"});
  command.arguments.emplace_back("--secrets-on-stdin");
  command.input = Secret::take(json::serialize(values));
  return {};
}

}  // namespace

Outcome create_sandbox(Call& call) {
  EXEAT_TRY(keep_from_host(call, "workspace"));
  Delegation create = command({"sandbox", "create"});
  add_shape(create, call.body);
  create.with(call.body,
              {"name", "user", "allow", "presets:preset", "marks:mark", "labels:label", "env",
               "workspace", "snapshot:from", "timeout", "output", "lifetime", "idle_timeout"});
  EXEAT_TRY(add_secrets(call, create));
  return delegate(call, create);
}

Outcome execute(Call& call) {
  Delegation exec = execution_of(call.subject, call.body);
  std::optional<std::string> input = from_base64(view_at(call.body, "stdin"));
  if (!input) return call.refuse("stdin", fail("`stdin` must be in base64"));
  exec.input = Secret::take(std::move(*input));
  return delegate(call, exec);
}

Outcome remove_sandbox(Call& call) {
  return delegate(call, command({"sandbox", "rm", call.subject}).with(call.body, {"discard"}));
}
Outcome pause_sandbox(Call& call) { return on_sandbox(call, "pause"); }
Outcome resume_sandbox(Call& call) { return on_sandbox(call, "resume"); }
Outcome diff_sandbox(Call& call) { return on_sandbox(call, "diff"); }

Outcome read_from_sandbox(Call& call) {
  Delegation read = reading_of(call.subject, text_at(call.body, "path"));
  return delegate(call, read);
}

Outcome write_to_sandbox(Call& call) {
  Delegation write =
      writing_of(call.subject, text_at(call.body, "path"), std::move(call.request.body));
  return delegate(call, write.with(call.body, {"executable"}));
}

Outcome copy_files(Call& call) {
  EXEAT_TRY(keep_from_host(call, "host_path"));
  const std::string inside = fmt::format("{}:{}", call.subject, view_at(call.body, "path"));
  const json::object sides{{"path", inside}, {"host_path", call.body.at("host_path")}};
  const bool goes_in = view_at(call.body, "direction") == "in";
  return delegate(call, command({"sandbox", "cp"}, Output::kVerdict)
                            .with_word(sides, goes_in ? "host_path" : "path")
                            .with_word(sides, goes_in ? "path" : "host_path"));
}

Outcome take_snapshot(Call& call) {
  return delegate(call,
                  command({"sandbox", "snapshot", call.subject}).with_word(call.body, "name"));
}
Outcome list_snapshots(Call& call) { return call.answer_with(command({"snapshot", "list"})); }
Outcome remove_snapshot(Call& call) { return on_subject(call, {"snapshot", "rm"}, "name"); }

Outcome warm_pool(Call& call) {
  Delegation warm = command({"sandbox", "warm"});
  add_shape(warm, call.body);
  return delegate(call, warm);
}

Outcome list_images(Call& call) { return call.answer_with(command({"image", "list"})); }
Outcome build_image(Call& call) {
  return delegate(call, command({"image", "build"}).with(call.body, {"name", "packages:package"}));
}
Outcome import_image(Call& call) {
  return delegate(
      call, command({"image", "import"}).with(call.body, {"name"}).with_word(call.body, "source"));
}
Outcome remove_image(Call& call) { return on_subject(call, {"image", "rm"}, "image"); }

Outcome run_doctor(Call& call) { return call.answer_with(command({"doctor"}, Output::kVerdict)); }
Outcome check_config(Call& call) { return call.answer_with(command({"check"}, Output::kVerdict)); }
Outcome verify_log(Call& call) {
  return call.answer_with(command({"audit", "verify"}, Output::kVerdict));
}
Outcome show_audit_key(Call& call) { return call.answer_with(command({"audit", "key"})); }

Outcome reindex_log(Call& call) { return call.answer_with(command({"audit", "reindex"})); }

Outcome list_presets(Call& call) { return call.answer_with(command({"presets"})); }
Outcome show_preset(Call& call) { return on_subject(call, {"presets"}, "name"); }
Outcome list_detectors(Call& call) { return call.answer_with(command({"detectors"})); }

Outcome explain_request(Call& call) {
  Delegation explain = command({"explain"}, Output::kVerdict);
  explain.with(call.body, {"profile", "presets:preset", "marks:mark"});
  explain.with_word(call.body, "method").with_word(call.body, "url").likely_field =
      is_token(view_at(call.body, "method")) ? "url" : "method";
  return delegate(call, explain);
}

Outcome scan_bytes(Call& call) {
  Delegation scan = command({"scan"}, Output::kVerdict);
  scan.with(call.body, {"profile", "direction"}).arguments.emplace_back("-");
  scan.input = std::move(call.request.body);
  return delegate(call, scan);
}

Outcome learn_rules(Call& call) {
  return delegate(call, command({"learn"}).with(call.body, {"profile", "sandbox", "since", "denied",
                                                            "new", "no_presets"}));
}

Outcome replay_log(Call& call) {
  EXEAT_TRY(keep_from_host(call, "file"));
  Delegation replay = command({"replay"});
  replay.with(call.body, {"profile", "sandbox", "since"});
  if (member(call.body, "file") != nullptr) replay.with_word(call.body, "file");
  return delegate(call, replay);
}

}  // namespace exeat::admin
