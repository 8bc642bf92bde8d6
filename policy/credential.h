#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/host.h"
#include "base/key_holder.h"
#include "base/url.h"
#include "policy/pattern.h"

namespace exeat::vault {
struct Recipe;
}

namespace exeat::policy {

// How a secret is put on a request, and the only hosts that it may go to.
struct Credential {
  struct BasicUser {
    HostPattern host;
    std::string user;
  };

  enum class Use : uint8_t {
    kSend,         // In a header or the query.
    kSign,         // By AWS Signature Version 4.
    kCertificate,  // In the TLS handshake alone.
  };

  std::string name;
  Use use = Use::kSend;
  // For a personal credential, it is the user's of this name.
  SecretRef secret;
  // Null if the secret itself is used.
  std::shared_ptr<const vault::Recipe> recipe;
  bool is_personal = false;
  // The credential that a sandbox with no user gets in its place; may be empty.
  std::string without_user;
  bool needs_grant = false;
  // The variable in which a sandbox finds the placeholder; may be empty.
  std::string env;
  std::string placeholder;
  // Others that its SDKs need.
  std::map<std::string, std::string> variables;

  // One without a port stands for every port.
  std::vector<Site> hosts;
  // Either may be empty.
  std::string header;
  std::string query_key;
  // The two halves of `format`.
  std::string prefix;
  std::string suffix;
  // On these hosts the secret is the password of `Authorization: Basic`. The first match counts.
  std::vector<BasicUser> basic_users;

  // The secret that holds a client certificate, with the same owner as `secret`; may be empty.
  std::string certificate;

  // Where an SDK asks for a token of its own, and is given the placeholder.
  std::optional<Url> token_url;
  // For kSign. With none, any that the client names.
  std::vector<std::string> services;

  // As a secret of one run does: into whichever authentication header has the placeholder.
  bool goes_anywhere() const { return use == Use::kSend && header.empty() && query_key.empty(); }
  // An SDK has one identity for a provider, whichever credential a rule picks. So with a recipe,
  // any placeholder will do.
  bool takes(std::string_view text) const;
  bool may_go_to(const Host& host) const;
  // Whether it may go to every host that an `allow` for `site` matches.
  bool may_go_to_all_of(const Site& site) const;
  // Null where `format` applies.
  const std::string* basic_user_on(const Host& host) const;
};

// What a sandbox holds in place of the credential with this name.
std::string placeholder_for(std::string_view name);
// Whether `text` has the form of some credential's placeholder.
bool is_placeholder(std::string_view text);

}  // namespace exeat::policy
