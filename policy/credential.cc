#include "policy/credential.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/digest.h"

namespace exeat::policy {
namespace {

// A placeholder is this, a digest of the name, a dash, and a hint at the name. The hint is short,
// comes last and has no punctuation, so that no name can give it the shape of a token.
constexpr std::string_view kPlaceholderPrefix = "exeat-placeholder-";
constexpr size_t kDigestDigits = 16;
constexpr size_t kMaxHintLength = 20;

}  // namespace

bool Credential::takes(std::string_view text) const {
  return text == placeholder || (recipe && is_placeholder(text));
}

bool Credential::may_go_to(const Host& host) const {
  return std::ranges::any_of(hosts, [&](const Site& site) { return site.host.matches(host); });
}

bool Credential::may_go_to_all_of(const Site& site) const {
  const uint16_t port = site.port_or_default();
  return std::ranges::any_of(hosts, [&](const Site& own) {
    return own.host.covers(site.host) && own.port.value_or(port) == port;
  });
}

const std::string* Credential::basic_user_on(const Host& host) const {
  for (const BasicUser& entry : basic_users) {
    if (entry.host.matches(host)) return &entry.user;
  }
  return nullptr;
}

std::string placeholder_for(std::string_view name) {
  std::string hint = to_lower(name);
  std::erase_if(hint, [](char c) { return !is_alnum(c); });
  return fmt::format("{}{}-{}", kPlaceholderPrefix, sha256(name).hex().substr(0, kDigestDigits),
                     hint.substr(0, kMaxHintLength));
}

bool is_placeholder(std::string_view text) {
  if (!text.starts_with(kPlaceholderPrefix)) return false;
  text.remove_prefix(kPlaceholderPrefix.size());
  const std::string_view digest = take_until(text, '-');
  return digest.size() == kDigestDigits && std::ranges::all_of(digest, is_alnum) &&
         text.size() <= kMaxHintLength && std::ranges::all_of(text, is_alnum);
}

}  // namespace exeat::policy
