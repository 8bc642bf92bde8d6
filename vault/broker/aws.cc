// AWS keys as people store them, and STS.
#include <pugixml.hpp>

#include <algorithm>

#include "base/ascii.h"
#include "base/digest.h"
#include "vault/broker/providers.h"
#include "vault/broker/sigv4.h"

namespace exeat::vault {
namespace {

Token key_in_json(const json::value& document) {
  const json::value* inner = member(document, "Credentials");
  if (inner == nullptr) inner = member(document, "AccessKey");
  const json::value& key = inner != nullptr ? *inner : document;
  return {.value = Secret(view_at(key, "SecretAccessKey")),
          .key_id = text_at(key, "AccessKeyId"),
          .session = Secret(view_at(key, "SessionToken")),
          .expires = parse_time(view_at(key, "Expiration"))};
}

// Gives no key if there are several profiles, since any choice would be a guess.
Token key_in_lines(std::string_view text) {
  Token key;
  while (!text.empty()) {
    std::string_view value = take_until(text, '\n');
    const std::string name = to_lower(trim(take_until(value, '=')));
    value = trim(value);
    if (name.starts_with('#') || name.starts_with(';')) continue;
    if (value.size() > 1 && (value[0] == '"' || value[0] == '\'')) {
      value = value.substr(1, value.size() - 2);
    }
    if (name.ends_with("aws_access_key_id")) {
      if (!key.key_id.empty()) return {};
      key.key_id = value;
    }
    if (name.ends_with("aws_secret_access_key")) key.value = Secret(value);
    if (name.ends_with("aws_session_token")) key.session = Secret(value);
  }
  return key;
}

Token key_in(std::string_view text, std::string_view key_id) {
  if (text.starts_with('{')) return key_in_json(parse_secret_json(text));
  if (text.find('\n') != std::string_view::npos) return key_in_lines(text);
  if (text.find(':') == std::string_view::npos) return {Secret(text), std::string(key_id)};
  key_id = trim(take_until(text, ':'));
  const std::string_view secret = trim(take_until(text, ':'));
  return {Secret(secret), std::string(key_id), Secret(trim(text))};
}

Form role_request(const Aws& aws, const std::string& session_name) {
  Form form;
  form.add("Action", "AssumeRole");
  form.add("Version", "2011-06-15");
  form.add("RoleArn", aws.role);
  form.add("RoleSessionName", session_name);
  form.add("DurationSeconds", std::to_string(aws.lifetime / std::chrono::seconds(1)));
  form.add("ExternalId", aws.external_id);
  form.add("Policy", aws.policy);
  for (size_t i = 0; i < aws.policy_arns.size(); ++i) {
    form.add(fmt::format("PolicyArns.member.{}.arn", i + 1), aws.policy_arns[i]);
  }
  return form;
}

void sign_for_sts(Call& call, const Aws& aws, const Token& key) {
  const RequestHead head{.method = call.method,
                         .authority = call.url.authority.to_string(default_port(call.url.scheme)),
                         .target = call.url.target,
                         .fields = call.fields};
  const std::string payload = sha256(call.body.reveal()).hex();
  const bool is_global =
      aws.region.empty() || call.url.authority.host.text() == "sts.amazonaws.com";
  Signature signature = sign_v4(head, {key.key_id, key.value.reveal(), key.session.reveal(),
                                       is_global ? std::string_view("us-east-1") : aws.region,
                                       "sts", "content-type", payload, wall_now()});
  call.fields.add(kAmzDate, signature.date);
  call.secret_fields.emplace_back("Authorization", std::move(signature.authorization));
  if (!key.session.empty()) {
    call.secret_fields.emplace_back(kAmzToken, Secret(key.session.reveal()));
  }
}

Result<Token> assume_role(const Aws& aws, Token key, Minting& minting) {
  Call call = form_post(aws.sts_url, role_request(aws, minting.sandbox()));
  sign_for_sts(call, aws, key);
  minting.keep(std::move(key.value));
  minting.keep(std::move(key.session));
  CallAnswer answer = EXEAT_TRY(minting.call(call));

  pugi::xml_document document;  // In place, so that the keys are nowhere else.
  document.load_buffer_inplace(answer.body.reveal_for_writing().data(), answer.body.size());
  const auto text_of = [&document](std::string_view name) {
    const auto is_named = [name](const pugi::xml_node& node) { return node.name() == name; };
    return trim(document.find_node(is_named).child_value());
  };
  if (!answer.is_success()) {
    const std::string reason =
        text_of("Code").empty() ? "" : fmt::format("{}: {}", text_of("Code"), text_of("Message"));
    return answered(aws.sts_url, answer.status, reason);
  }
  Token session{.value = Secret(text_of("SecretAccessKey")),
                .key_id = std::string(text_of("AccessKeyId")),
                .session = Secret(text_of("SessionToken")),
                .expires = parse_time(text_of("Expiration")),
                .cache = aws.lifetime};
  if (session.key_id.empty()) return answered(aws.sts_url, answer.status, "there is no key");
  return session;
}

}  // namespace

Result<Token> read_aws_key(std::string_view text, std::string_view key_id) {
  Token key = key_in(trim(without_bom(text)), key_id);
  key.is_minted = false;
  const auto fits_a_scope = [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '.'; };
  if (!key.value.empty() && !key.key_id.empty() && std::ranges::all_of(key.key_id, fits_a_scope)) {
    return key;
  }
  return fail("is not one AWS key, such as ACCESS_KEY_ID:SECRET_ACCESS_KEY");
}

Result<Token> mint_aws(const Recipe& recipe, const std::string& user, Minting& minting) {
  const auto& aws = std::get<Aws>(recipe.provider);
  const SecretRef ref = recipe.inputs(user).front();
  Result<Token> key = read_aws_key(EXEAT_TRY(minting.secret(ref)), aws.access_key_id);
  if (!key) {
    return fail("the secret {} {}. An operator can replace it with {}", ref.name,
                key.error().message, set_command(ref));
  }
  return aws.role.empty() ? std::move(key) : assume_role(aws, std::move(*key), minting);
}

}  // namespace exeat::vault
