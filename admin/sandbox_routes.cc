#include "admin/sandbox_routes.h"

#include "base/ascii.h"
#include "base/trust_variables.h"
#include "base/unix_socket.h"
#include "config/names.h"
#include "gateway/gateway.h"
#include "gateway/identity/names.h"
#include "sandbox-launcher/supervisor/supervisor_link.h"

namespace exeat::admin {
namespace {

using gateway::Sandboxes;

Result<const config::Listener*> token_listener(const config::Snapshot& config) {
  for (const config::Listener& listener : config.listeners) {
    if (listener.profile.empty()) return &listener;
  }
  return fail(
      "no listener takes tokens; add `- {{mode: proxy, address: \"127.0.0.1:8080\"}}` under "
      "`listen` in {}",
      config.file);
}

// Where the sandbox finds that listener, which a container knows by another name.
Result<std::string> proxy_address(Call& call, SocketAddress listener) {
  // A listener on every address is on this one too.
  if (listener.ip.is_unspecified()) listener.ip = IpAddress(std::to_array<uint8_t>({127, 0, 0, 1}));
  const std::string given = text_at(call.body, "proxy_address");
  if (given.empty()) return listener.to_string();
  const policy::Site site =
      EXEAT_TRY(call.about("proxy_address", config::parse_proxy_address(given)));
  return Authority{site.host.base(), site.port.value_or(listener.port)}.to_string(0);
}

json::object describe_registered(const Sandboxes::Registered& registered, std::string_view scheme,
                                 const std::string& proxy, const std::string& ca_path) {
  const auto& [entry, token] = registered;
  json::object variables = placeholders_of(*entry);
  const std::string url = fmt::format("{}://sandbox:{}@{}", scheme, token, proxy);
  for (const std::string_view name : {"HTTPS_PROXY", "HTTP_PROXY"}) {
    variables[name] = url;
    variables[to_lower(name)] = url;
  }
  for (const std::string_view name : kTrustVariables) variables[name] = ca_path;
  json::object answer = describe_entry(*entry);
  answer["token"] = token;
  answer["env"] = std::move(variables);
  return answer;
}

Outcome register_by_token(Call& call, const Sandboxes::Application& application) {
  const config::Listener& listener = *EXEAT_TRY(token_listener(call.gateway.config()));
  const std::string proxy = EXEAT_TRY(proxy_address(call, listener.address));
  std::string ca_path = text_at(call.body, "ca_path");
  if (ca_path.empty()) ca_path = call.gateway.home().ca_bundle();
  const std::string_view scheme = listener.is_secure ? "https" : "http";
  return call.answer_with(Later([=, &gateway = call.gateway](const auto& answer) {
    gateway.registrations().add(application, [=](const Result<Sandboxes::Registered>& registered) {
      answer(registered ? Answer{200, describe_registered(*registered, scheme, proxy, ca_path)}
                        : Answer::error(400, registered.error().message));
    });
  }));
}

gateway::Labels labels_in(const json::value& body) {
  gateway::Labels labels;
  if (const json::value* const given = member(body, "labels")) {
    for (const json::key_value_pair& label : given->get_object()) {
      labels.emplace(label.key(), label.value().get_string());
    }
  }
  return labels;
}

// Only its supervisor knows. This blocks.
bool is_paused(const Home& home, const json::value& sandbox) {
  if (view_at(sandbox, "kind") != gateway::kLaunched || view_at(sandbox, "state") != "active") {
    return false;
  }
  Result<UniqueFd> socket = connect_unix(home.supervisor_socket(text_at(sandbox, "id")));
  if (!socket) return false;
  const auto description =
      launcher::SupervisorLink(std::move(*socket)).describe(std::chrono::seconds(1));
  return description && description->is_paused;
}

json::array limits_of(const std::vector<gateway::QuotaUse>& uses) {
  json::array limits;
  for (const gateway::QuotaUse& use : uses) {
    limits.push_back(json::object{{"limit", use.quota->text},
                                  {"of", use.owner},
                                  {"amount", use.quota->amount},
                                  {"used", use.used}});
  }
  return limits;
}

}  // namespace

json::object describe_entry(const Sandboxes::Entry& entry) {
  const store::SandboxRow& row = entry.row;
  const std::string_view ended = entry.end_reason_at(wall_now());
  json::object described{{"id", row.id},
                         {"name", row.name},
                         {"kind", row.kind},
                         {"profile", row.profile},
                         {"user", text_or_null(row.user)},
                         {"state", ended.empty() ? "active" : ended},
                         {"marks", to_json(entry.terms.marks.names())},
                         {"created", format_time(row.created)},
                         {"expires", time_or_null(row.expires)}};
  const Result<json::value> labels = parse_json(row.labels);
  described["labels"] = labels ? *labels : json::object();
  if (row.kind == gateway::kByAddress) described["source"] = gateway::source_in(row.identity);
  if (row.kind == gateway::kByJwt) {
    described["issuer"] = gateway::issuer_in(row.identity);
    described["source"] = gateway::subject_in(row.identity);
  }
  return described;
}

json::object placeholders_of(const Sandboxes::Entry& entry) {
  json::object variables;
  for (const auto& [name, value] : entry.terms.profile->placeholders()) variables[name] = value;
  return variables;
}

Outcome list_sandboxes(Call& call) {
  json::array listed;
  for (const Sandboxes::Entry* entry : call.gateway.registry().entries()) {
    listed.push_back(describe_entry(*entry));
  }
  if (!call.gateway.sandboxes().any_launched()) return listed;
  return call.answer_with(
      Errand([listed, home = call.gateway.home()](const std::stop_token& stopping) mutable {
        for (json::value& sandbox : listed) {
          if (!stopping.stop_requested() && is_paused(home, sandbox)) {
            sandbox.get_object()["state"] = "paused";
          }
        }
        return [listed] { return Answer{200, listed}; };
      }));
}

Outcome show_sandbox(Call& call) {
  const Sandboxes::Entry& entry = *EXEAT_TRY(call.gateway.registry().find(call.subject));
  json::object answer = describe_entry(entry);
  answer["names"] = entry.row.names;
  answer["limits"] = limits_of(EXEAT_TRY(call.gateway.budgets().uses_of(entry)));
  return answer;
}

Outcome add_sandbox(Call& call) {
  const json::value& body = call.body;
  Sandboxes::Application application{.profile = text_at(body, "profile"),
                                     .name = text_at(body, "name"),
                                     .user = text_at(body, "user"),
                                     .actor = call.caller.actor};
  const std::string profile =
      application.profile.empty() ? std::string(config::kDefaultProfile) : application.profile;
  EXEAT_TRY(call.about("profile", call.gateway.config().profile(profile)));
  EXEAT_TRY(call.about("name", gateway::check_sandbox_name(application.name)));
  EXEAT_TRY(call.about("user", gateway::check_user_name(application.user)));
  application.marks = EXEAT_TRY(call.about("marks", policy::Marks::parse(texts_at(body, "marks"))));
  application.labels = labels_in(body);
  EXEAT_TRY(call.about("labels", gateway::check_labels(application.labels)));
  if (member(body, "ttl") != nullptr) {
    application.lifetime = EXEAT_TRY(parse_duration(text_at(body, "ttl")));
    if (application.lifetime == Duration(0)) {
      return call.refuse("ttl", fail("the ttl is zero; leave it out for none"));
    }
  }
  const json::value* const launched = member(body, "launch");
  if (launched != nullptr && call.caller.role != Role::kOwner && !flag_at(*launched, "remote")) {
    return call.forbid(
        "launch",
        fail("`launch` is for exeat's own commands; to boot a sandbox, call /v1/sandboxes/create"));
  }
  return launched != nullptr ? launch_sandbox(call, application, *launched)
                             : register_by_token(call, application);
}

Outcome revoke_sandbox(Call& call) {
  return describe_entry(
      *EXEAT_TRY(call.gateway.sandboxes().revoke(call.subject, call.caller.actor)));
}

}  // namespace exeat::admin
