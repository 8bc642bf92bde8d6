// Google Cloud, AWS and GitHub.
#include <algorithm>

#include "base/ascii.h"
#include "base/json.h"
#include "base/text.h"
#include "config/names.h"
#include "config/recipes.h"

namespace exeat::config {
namespace {

using namespace std::chrono_literals;
using policy::Credential;

// From the documentation of STS and of GitHub's API.
constexpr size_t kMaxPolicyBytes = 2048;
constexpr size_t kMaxPolicyArns = 10;
constexpr size_t kMaxRepositories = 500;

// For what becomes part of a URL or a signature.
Result<> check_word(const Node& node, std::string_view word, std::string_view example) {
  const auto allowed = [](char c) {
    return is_alnum(c) || c == '-' || c == '_' || c == '.' || c == '@';
  };
  if (!word.empty() && word != ".." && std::ranges::all_of(word, allowed)) return {};
  return node.error("'{}' cannot be '{}'; write it like {}", node.key, printable(word), example);
}

Result<> read_word(const Node& node, std::string_view key, std::string_view example,
                   std::string& word) {
  EXEAT_TRY(node.read(key, word));
  return word.empty() ? Result<>() : check_word(node.part(key), word, example);
}

Result<Url> read_url(const Node& node, std::string_view key, std::string_view usual) {
  const Node* const given = node.find(key);
  return given != nullptr ? given->url() : *Url::parse(usual);
}

Result<> read_lifetime(const Node& node, Duration least, Duration& lifetime) {
  EXEAT_TRY(node.read("lifetime", lifetime));
  if (lifetime >= least && lifetime <= 12h) return {};
  return node.part("lifetime")
      .error("the provider takes a 'lifetime' from {} to 12h", format_duration(least));
}

Result<> refuse_without(const Node& node, std::string_view needed, Node::Names keys) {
  if (node.find(needed) != nullptr) return {};
  for (const std::string_view key : keys) {
    if (const Node* const given = node.find(key)) {
      return given->error("'{}' does nothing without '{}'; add that, or remove it", key, needed);
    }
  }
  return {};
}

Result<> read_impersonation(const Node& node, vault::Gcp& gcp) {
  constexpr std::string_view kExample = "name@project.iam.gserviceaccount.com";
  EXEAT_TRY(refuse_without(node, "impersonate", {"lifetime", "delegates", "iam_url"}));
  EXEAT_TRY(read_word(node, "impersonate", kExample, gcp.impersonate));
  gcp.delegates = EXEAT_TRY(read_words(node.part("delegates")));
  for (const std::string& each : gcp.delegates) {
    EXEAT_TRY(check_word(node.part("delegates"), each, kExample));
  }
  gcp.iam_url = EXEAT_TRY(read_url(node, "iam_url", "https://iamcredentials.googleapis.com"));
  return read_lifetime(node, 1s, gcp.lifetime);
}

Result<std::string> read_policy(const Node& node) {
  const Result<json::value> policy =
      parse_json(node.kind == Node::Kind::kText ? node.scalar : node.to_json());
  if (!policy || member(*policy, "Statement") == nullptr) {
    return node.error(
        "'policy' takes an IAM policy with a Statement; write it in YAML, or as JSON");
  }
  std::string text = json::serialize(*policy);
  if (text.size() <= kMaxPolicyBytes) return text;
  return node.error("STS takes a policy of up to {} bytes, and this has {}; use 'policy_arns'",
                    kMaxPolicyBytes, text.size());
}

Result<> read_role(const Node& node, vault::Aws& aws) {
  EXEAT_TRY(refuse_without(node, "role",
                           {"policy", "policy_arns", "external_id", "lifetime", "sts_url"}));
  EXEAT_TRY(node.read("role", aws.role));
  if (!aws.role.empty() &&
      (!aws.role.starts_with("arn:") || aws.role.find(":role/") == std::string::npos)) {
    return node.part("role").error(
        "'role' takes an ARN; write it like arn:aws:iam::123456789012:role/agents");
  }
  if (const Node* const policy = node.find("policy")) aws.policy = EXEAT_TRY(read_policy(*policy));
  aws.policy_arns = EXEAT_TRY(node.part("policy_arns").texts());
  if (aws.policy_arns.size() > kMaxPolicyArns) {
    return node.part("policy_arns")
        .error("STS takes up to {} 'policy_arns'; remove some", kMaxPolicyArns);
  }
  EXEAT_TRY(node.read("external_id", aws.external_id));
  const std::string usual =
      fmt::format("https://sts.{}{}amazonaws.com{}", aws.region, aws.region.empty() ? "" : ".",
                  aws.region.starts_with("cn-") ? ".cn" : "");
  if (!Url::parse(usual)) {
    return node.part("region").error("'region' is no region; write it like eu-west-1");
  }
  aws.sts_url = EXEAT_TRY(read_url(node, "sts_url", usual));
  return read_lifetime(node, 15min, aws.lifetime);
}

Result<> read_repositories(const Node& list, vault::GithubApp& app) {
  const std::vector<std::string> names = EXEAT_TRY(read_words(list));
  for (std::string_view name : names) {
    if (name.find('/') != std::string_view::npos) {
      const std::string_view owner = take_until(name, '/');
      EXEAT_TRY(check_word(list, owner, "acme/web"));
      if (!app.owner.empty() && !equals_ignoring_case(app.owner, owner)) {
        return list.error("an installation has one owner; give {} a credential of its own", owner);
      }
      app.owner = owner;
    }
    EXEAT_TRY(check_word(list, name, "acme/web"));
    app.repositories.emplace_back(name);
  }
  if (names.size() <= kMaxRepositories) return {};
  return list.error("GitHub takes up to {} repositories for a token; remove some",
                    kMaxRepositories);
}

// Left out, it means all that the installation has. Left empty, it must not mean that too.
Result<> refuse_empty(const Node& node, Node::Names keys) {
  for (const std::string_view key : keys) {
    const Node* const given = node.find(key);
    if (given == nullptr || !given->children.empty() || !trim(given->scalar).empty()) continue;
    return given->error("'{}' is empty, which would narrow nothing; fill it in, or remove it", key);
  }
  return {};
}

}  // namespace

Result<> read_gcp(const Node& node, vault::Recipe& recipe, Credential& credential) {
  EXEAT_TRY(check_credential_keys(
      node, {"identity", "scopes", "impersonate", "delegates", "lifetime", "project", "iam_url"}));
  EXEAT_TRY(refuse_empty(node, {"scopes"}));
  vault::Gcp& gcp = recipe.provider.emplace<vault::Gcp>();
  if (const Node* const identity = node.find("identity")) {
    gcp.uses_metadata = EXEAT_TRY(identity->choice({"key", "gateway"})) == 1;
    if (gcp.uses_metadata && (recipe.is_personal || node.find("secret") != nullptr)) {
      return identity->error(
          "the gateway's own identity is shared, and has no secret; remove 'scope' and 'secret'");
    }
  }
  if (gcp.uses_metadata) recipe.secret.clear();
  gcp.scopes = EXEAT_TRY(read_words(node.part("scopes")));
  if (gcp.scopes.empty()) gcp.scopes.emplace_back("cloud-platform");
  for (std::string& scope : gcp.scopes) {
    if (scope.find(':') == std::string::npos && scope != "openid") {
      scope.insert(0, "https://www.googleapis.com/auth/");
    }
  }
  credential.token_url = Url::parse("https://oauth2.googleapis.com/token");
  for (const char* const name : {"GCE_METADATA_HOST", "GCE_METADATA_IP", "GCE_METADATA_ROOT"}) {
    credential.variables[name] = kOwnHost;
  }
  std::string project;
  EXEAT_TRY(read_word(node, "project", "my-project", project));
  if (!project.empty()) credential.variables[std::string(kProjectVariable)] = project;
  return read_impersonation(node, gcp);
}

Result<> read_aws(const Node& node, vault::Recipe& recipe, Credential& credential) {
  EXEAT_TRY(check_credential_keys(node,
                                  {"access_key_id", "region", "services", "role", "policy",
                                   "policy_arns", "external_id", "lifetime", "sts_url"},
                                  false));
  EXEAT_TRY(refuse_empty(node, {"services", "policy_arns"}));
  vault::Aws& aws = recipe.provider.emplace<vault::Aws>();
  EXEAT_TRY(node.read("access_key_id", aws.access_key_id));
  EXEAT_TRY(read_word(node, "region", "eu-west-1", aws.region));
  credential.use = Credential::Use::kSign;
  credential.services = EXEAT_TRY(read_words(node.part("services")));
  for (const std::string& each : credential.services) {
    EXEAT_TRY(check_word(node.part("services"), each, "s3"));
  }
  for (const char* const name : {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}) {
    credential.variables[name] = credential.placeholder;
  }
  if (!aws.region.empty()) {
    credential.variables["AWS_REGION"] = credential.variables["AWS_DEFAULT_REGION"] = aws.region;
  }
  return read_role(node, aws);
}

Result<> read_github_app(const Node& node, vault::Recipe& recipe, Credential& credential) {
  EXEAT_TRY(check_credential_keys(
      node, {"app_id", "installation_id", "repositories", "permissions", "api_url"}));
  EXEAT_TRY(refuse_empty(node, {"repositories", "permissions"}));
  vault::GithubApp& app = recipe.provider.emplace<vault::GithubApp>();
  app.app_id = EXEAT_TRY(node.required_text("app_id"));
  app.api_url = EXEAT_TRY(read_url(node, "api_url", "https://api.github.com"));
  EXEAT_TRY(read_word(node, "installation_id", "12345678", app.installation_id));
  EXEAT_TRY(read_repositories(node.part("repositories"), app));
  if (app.installation_id.empty() && app.owner.empty()) {
    return node.error(
        "the installation is not known; add 'installation_id', or 'repositories' like acme/web");
  }
  const std::span<const Node> permissions = EXEAT_TRY(node.part("permissions").members());
  for (const Node& permission : permissions) {
    EXEAT_TRY(permission.choice({"read", "write", "admin"}));
    std::string name = to_lower(permission.key);
    std::ranges::replace(name, '-', '_');  // As a workflow file spells them.
    app.permissions[name] = to_lower(trim(permission.scalar));
  }
  if (node.find("basic_user") == nullptr) {
    credential.basic_users.push_back({parse_site("github.com")->host, "x-access-token"});
  }
  return {};
}

}  // namespace exeat::config
