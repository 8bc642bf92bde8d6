#include <doctest/doctest.h>

#include "tests/config/fixtures.h"

namespace exeat::config {
namespace {

std::string credential(std::string_view keys) {
  return fmt::format("credentials: {{c: {{hosts: [a.test], {}}}}}", keys);
}

std::string issuer(std::string_view keys) {
  return fmt::format("issuers: {{i: {{issuer: 'https://i.test', {}}}}}", keys);
}

TEST_CASE_FIXTURE(Folder, "a credential that would be wider than it looks is refused") {
  refused(credential("type: github_app, app_id: 1, installation_id: 2, repositories: []"), 1,
          "narrow nothing");
  refused(credential("type: github_app, app_id: 1, repositories: [a/x, b/y]"), 1, "one owner");
  refused(credential("type: aws, policy: {Statement: []}"), 1, "without 'role'");
  refused(credential("type: gcp, lifetime: 5m"), 1, "without 'impersonate'");
  refused(credential("type: gcp, scope: cloud-platform"), 1, "'scopes'");
  refused(credential("header: k, grant: yes"), 1, "required");
  refused(credential("header: k, scope: personal, without_user: c"), 1, "personal too");
  refused(
      "credentials: {bot: {hosts: a.test, header: k}, "
      "c: {hosts: a.test, header: k, scope: personal, grant: required, without_user: bot}}",
      1, "without a grant");
}

TEST_CASE_FIXTURE(Folder, "a credential that the provider would turn down is refused") {
  refused(credential("type: aws, role: agents"), 1, "takes an ARN");
  refused(credential("type: aws, role: 'arn:aws:iam::1:role/a', lifetime: 5m"), 1, "15m");
  refused(credential("type: aws, header: k"), 1, "unknown key");
  refused(credential("type: oauth2, client_id: a, token_url: 'http://a.test/t'"), 1, "https");
  refused(credential("type: oauth2, client_id: a, token_url: 'https://a.test', key_id: k"), 1,
          "flow: jwt_bearer");
}

TEST_CASE_FIXTURE(Folder, "a source must fit its use") {
  refused("secrets: {c: a-value}", 1, "no value belongs");
  refused("secrets: {c: {file: f, command: x}}", 1, "one source");
  refused("secrets: {c: {file: f}}\n" + credential("header: k, scope: personal"), 1, "{user}");
}

TEST_CASE_FIXTURE(Folder, "an issuer that would admit too much is refused") {
  refused(issuer("audience: a, profile: default, require: {}"), 1, "narrow nothing");
  refused(issuer("profile: default"), 1, "'audience'");
  refused(issuer("audience: a, profile: default, algorithms: [HS256]"), 1, "HS256");
  refused(issuer("audience: a, profile: default, claims: {sandbox: jti}"), 1, "stable claim");
  refused(issuer("audience: a, claims: {profile: role}"), 1, "'profiles'");
}

}  // namespace
}  // namespace exeat::config
