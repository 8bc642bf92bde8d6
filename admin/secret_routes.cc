#include <set>

#include "admin/routes.h"
#include "base/encoding.h"
#include "gateway/gateway.h"
#include "vault/broker/minting.h"

namespace exeat::admin {

namespace {

using gateway::Secrets;

json::object describe(const vault::SecretInfo& secret) {
  return {{"name", secret.ref.name},
          {"user", text_or_null(vault::user_of(secret.ref))},
          {"version", secret.version},
          {"updated", format_time(secret.updated)},
          {"expires", time_or_null(secret.expires)}};
}

// Empty unless credentials read this name, and all of them in the other scope.
std::string_view scope_warning(const config::Snapshot& config, const std::string& name,
                               const std::string& user) {
  std::set<bool> is_read_as_personal;
  for (const auto& [unused, credential] : config.credentials) {
    if (credential->secret.name == name || credential->certificate == name) {
      is_read_as_personal.insert(credential->is_personal);
    }
  }
  if (is_read_as_personal != std::set{user.empty()}) return {};
  return user.empty() ? "its credential is personal, so this is never sent; add --user"
                      : "its credential is shared, so this is never sent; add `scope: personal`";
}

json::object describe_change(const Call& call, const std::string& name, const std::string& user,
                             uint32_t version) {
  return {{"name", name},
          {"user", text_or_null(user)},
          {"version", int64_t{version}},
          {"warning", text_or_null(scope_warning(call.gateway.config(), name, user))}};
}

Result<Secrets::Entry> read_entry(Call& call, std::string name, const json::value& body) {
  Secret value = EXEAT_TRY(call.about("value", secret_in(body)));
  Secrets::Entry entry{std::move(name), std::move(value)};
  if (member(body, "expires") == nullptr) return entry;
  entry.expires = parse_time(view_at(body, "expires"));
  if (!entry.expires) {
    return call.refuse("expires", fail("`expires` must be a time, like 2027-01-31T09:30:00Z"));
  }
  return entry;
}

}  // namespace

Result<Secret> secret_in(const json::value& object) {
  const Secret encoded = Secret::take(text_at(object, "value"));
  std::optional<std::string> bytes = from_base64(encoded.reveal());
  if (!bytes) return fail("`value` must be the secret in base64");
  return Secret::take(std::move(*bytes));
}

json::value text_or_null(std::string_view text) {
  if (text.empty()) return nullptr;
  return json::string(text);
}

json::value time_or_null(std::optional<WallTime> time) {
  return text_or_null(time ? format_time(*time) : "");
}

Outcome list_secrets(Call& call) {
  const auto secrets = EXEAT_TRY(call.gateway.secrets().list());
  json::array listed;
  for (const auto& [stored, use] : secrets) {
    json::object secret = describe(stored);
    secret["last_used"] = text_or_null(use ? format_time(use->time) : "");
    secret["used_by"] = text_or_null(use ? use->sandbox_name : "");
    secret["used_by_id"] = text_or_null(use ? use->sandbox : "");
    listed.push_back(std::move(secret));
  }
  return listed;
}

Outcome list_versions(Call& call) {
  const auto versions =
      EXEAT_TRY(call.gateway.secrets().history(call.subject, text_at(call.body, "user")));
  json::array listed;
  for (const vault::SecretInfo& version : versions) listed.push_back(describe(version));
  return listed;
}

Outcome set_secret(Call& call) {
  const Secrets::Entry entry = EXEAT_TRY(read_entry(call, call.subject, call.body));
  const std::string user = text_at(call.body, "user");
  const auto versions =
      EXEAT_TRY(call.gateway.secrets().set({&entry, 1}, user, "set", call.caller.actor));
  json::object stored = describe_change(call, entry.name, user, versions.front());
  stored["expires"] = time_or_null(entry.expires);
  return stored;
}

Outcome import_secrets(Call& call) {
  std::vector<Secrets::Entry> entries;
  for (const json::value& each : call.body.at("secrets").get_array()) {
    entries.push_back(EXEAT_TRY(read_entry(call, text_at(each, "name"), each)));
  }
  const std::string user = text_at(call.body, "user");
  const auto versions =
      EXEAT_TRY(call.gateway.secrets().set(entries, user, "imported", call.caller.actor));
  json::array listed;
  for (size_t i = 0; i < entries.size(); ++i) {
    listed.push_back(describe_change(call, entries[i].name, user, versions[i]));
  }
  return listed;
}

Outcome roll_back_secret(Call& call) {
  const json::value& body = call.body;
  const std::optional<int64_t> wanted = integer_at(body, "version");

  const std::string user = text_at(body, "user");
  const uint32_t version =
      EXEAT_TRY(call.gateway.secrets().roll_back(call.subject, user, wanted, call.caller.actor));
  return describe_change(call, call.subject, user, version);
}

Outcome remove_secret(Call& call) {
  const std::string user = text_at(call.body, "user");
  EXEAT_TRY(call.gateway.secrets().remove(call.subject, user, call.caller.actor));
  return json::object{{"name", call.subject}, {"user", text_or_null(user)}};
}

Outcome rotate_master_key(Call& call) {
  const Secret given = EXEAT_TRY(call.about("value", secret_in(call.body)));
  EXEAT_TRY(call.gateway.rotate_master_key(given, call.caller.actor));
  return json::object{{"rotated", true}};
}

Outcome back_up(Call& call) {
  const Secret passphrase = EXEAT_TRY(call.about("value", secret_in(call.body)));
  const std::string backup = EXEAT_TRY(call.gateway.back_up(passphrase, call.caller.actor));
  return json::object{{"backup", to_base64(backup)}};
}

}  // namespace exeat::admin
