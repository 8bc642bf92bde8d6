#include "config/issuers.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/file.h"
#include "base/text.h"
#include "config/names.h"

namespace exeat::config {
namespace {

Result<> read_keys(const Node& node, std::string_view folder, Issuer& issuer) {
  EXEAT_TRY(node.read("jwks_url", issuer.jwks_url));
  EXEAT_TRY(node.read("jwks_cache", issuer.jwks_cache));
  if (const Node* const file = node.find("jwks_file")) {
    issuer.jwks_file = EXEAT_TRY(file->path(folder));
  }
  if (const Node* const secret = node.find("jwks_secret")) {
    issuer.jwks_secret = EXEAT_TRY(secret->secret_name());
  }
  if (issuer.jwks_url && !issuer.jwks_file.empty()) {
    return node.error("the keys have one source; keep one of jwks_url and jwks_file");
  }
  const std::optional<Url> url = Url::parse(issuer.issuer);
  if (!issuer.jwks_url && issuer.jwks_file.empty() && (!url || url->scheme != Scheme::kHttps)) {
    return node.error(
        "the issuer is no https:// URL, so its keys cannot be discovered; add jwks_url or "
        "jwks_file");
  }
  if (node.find("algorithms") != nullptr) issuer.algorithms.clear();
  for (const Node& item : node.part("algorithms").items()) {
    issuer.algorithms.push_back(to_upper(EXEAT_TRY(item.text())));
    if (!item.choice(
            {"rs256", "rs384", "rs512", "ps256", "ps384", "ps512", "es256", "es384", "es512"})) {
      return item.error("'algorithms' cannot have '{}'; use RS, PS or ES with 256, 384 or 512",
                        printable(item.scalar));
    }
  }
  if (issuer.algorithms.empty()) return node.error("'algorithms' is empty; name one, or remove it");
  return {};
}

Result<> read_claims(const Node& node, Issuer& issuer) {
  const Node& claims = node.part("claims");
  EXEAT_TRY(claims.check_keys({"sandbox", "user", "profile", "labels"}));
  EXEAT_TRY(claims.read("sandbox", issuer.sandbox_claim));
  EXEAT_TRY(claims.read("user", issuer.user_claim));
  EXEAT_TRY(claims.read("profile", issuer.profile_claim));
  for (const char* const fleeting : {"jti", "iat", "nbf", "exp"}) {
    if (issuer.sandbox_claim != fleeting) continue;
    return claims.error("'{}' changes with each token, which would shed marks; name a stable claim",
                        fleeting);
  }
  issuer.label_claims = EXEAT_TRY(claims.part("labels").named_texts());
  for (const Node& label : claims.part("labels").children) {
    EXEAT_TRY(label.locate(check_name(label.key)));
  }
  const std::span<const Node> required = EXEAT_TRY(node.part("require").members());
  if (required.empty() && node.find("require") != nullptr) {
    return node.part("require").error(
        "'require' is empty, which would narrow nothing; fill it in, or remove it");
  }
  for (const Node& claim : required) issuer.required[claim.key] = EXEAT_TRY(claim.texts());
  return {};
}

// A claim can choose only among the profiles that are listed.
Result<> read_profiles(const Node& node, const Snapshot& snapshot, Issuer& issuer) {
  const auto add = [&](const std::string& value, const Node& named) -> Result<> {
    const std::string& name = issuer.profiles[value] = EXEAT_TRY(named.text());
    EXEAT_TRY(named.locate(snapshot.profile(name)));
    return {};
  };
  const Node& listed = node.part("profiles");
  if (listed.items().empty() != issuer.profile_claim.empty()) {
    return node.error("'claims.profile' chooses among 'profiles'; write both, or neither");
  }
  const bool is_map = listed.kind == Node::Kind::kMap;
  for (const Node& each : is_map ? std::span(listed.children) : listed.items()) {
    EXEAT_TRY(add(is_map ? each.key : std::string(trim(each.scalar)), each));
  }
  if (const Node* const profile = node.find("profile")) return add("", *profile);
  if (issuer.profiles.empty()) return node.require("profile").error();
  return {};
}

Result<Issuer> read_issuer(const Node& node, const Snapshot& snapshot) {
  EXEAT_TRY(node.locate(check_name(node.key)));
  EXEAT_TRY(
      node.check_keys({"issuer", "audience", "algorithms", "jwks_url", "jwks_file", "jwks_secret",
                       "jwks_cache", "claims", "require", "profile", "profiles", "forget_after"}));
  Issuer issuer{.name = node.key};
  issuer.issuer = EXEAT_TRY(node.required_text("issuer"));
  if (printable(issuer.issuer) != issuer.issuer) {
    return node.error("'issuer' has a control character; remove it");
  }
  issuer.audiences = EXEAT_TRY(node.part("audience").texts());
  if (issuer.audiences.empty()) {
    return node.error("without an 'audience', tokens meant for other services would pass; add one");
  }
  EXEAT_TRY(read_keys(node, parent_folder(snapshot.file), issuer));
  EXEAT_TRY(read_claims(node, issuer));
  EXEAT_TRY(read_profiles(node, snapshot, issuer));
  if (const Node* const time = node.find("forget_after")) {
    issuer.forget_after = EXEAT_TRY(time->duration());
  }
  return issuer;
}

}  // namespace

Result<std::vector<Issuer>> read_issuers(const Node& section, const Snapshot& snapshot) {
  std::vector<Issuer> issuers;
  const std::span<const Node> members = EXEAT_TRY(section.members());
  for (const Node& member : members) {
    Issuer issuer = EXEAT_TRY(read_issuer(member, snapshot));
    if (std::ranges::count(issuers, issuer.issuer, &Issuer::issuer) != 0) {
      return member.error(
          "an earlier entry has this issuer; keep one, and choose by 'claims.profile'");
    }
    issuers.push_back(std::move(issuer));
  }
  return issuers;
}

}  // namespace exeat::config
