#include "policy/aws_request.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/url.h"
#include "policy/query_keys.h"

namespace exeat::policy {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";
constexpr size_t kMaxNameBytes = 48;
constexpr size_t kMaxHeaderListBytes = 4096;

constexpr auto kVersion4Keys = std::to_array<std::string_view>(
    {"X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date", "X-Amz-Expires", "X-Amz-SignedHeaders",
     "X-Amz-Signature", "X-Amz-Security-Token"});
constexpr auto kVersion2Keys = std::to_array<std::string_view>(
    {"AWSAccessKeyId", "Expires", "Signature", "X-Amz-Security-Token"});

bool is_name(std::string_view text) {
  const auto allowed = [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '.'; };
  return !text.empty() && text.size() <= kMaxNameBytes && std::ranges::all_of(text, allowed);
}

// KEY/DAY/REGION/SERVICE/aws4_request
std::optional<AwsScope> read_scope(std::string_view credential, std::string_view headers) {
  const std::string_view key_id = take_until(credential, '/');
  take_until(credential, '/');
  const std::string_view region = take_until(credential, '/');
  const std::string_view service = take_until(credential, '/');
  if (credential != "aws4_request" || !is_name(region) || !is_name(service) ||
      headers.size() > kMaxHeaderListBytes) {
    return std::nullopt;
  }
  return AwsScope{std::string(key_id), std::string(region), std::string(service),
                  std::string(headers)};
}

}  // namespace

std::optional<AwsScope> aws_scope_in_header(std::string_view value) {
  if (take_until(value, ' ') != kAlgorithm) return std::nullopt;
  std::string_view credential;
  std::string_view headers;
  while (!value.empty()) {
    std::string_view part = trim(take_until(value, ','));
    const std::string_view name = take_until(part, '=');
    if (name == "Credential") credential = part;
    if (name == "SignedHeaders") headers = part;
  }
  return read_scope(credential, headers);
}

std::optional<AwsScope> aws_scope_in_query(std::string_view query) {
  if (const std::optional<std::string> credential = form_value(query, "X-Amz-Credential")) {
    return read_scope(*credential, form_value(query, "X-Amz-SignedHeaders").value_or(""));
  }
  std::optional<std::string> key_id = form_value(query, "AWSAccessKeyId");
  if (!key_id) return std::nullopt;
  return AwsScope{.key_id = std::move(*key_id), .service = "s3"};
}

void remove_presignature(RequestHead& head) {
  if (form_value(head.query(), "AWSAccessKeyId")) remove_keys(head, kVersion2Keys);
  remove_keys(head, kVersion4Keys);
}

}  // namespace exeat::policy
