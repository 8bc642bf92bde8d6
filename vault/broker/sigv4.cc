#include "vault/broker/sigv4.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/ascii.h"
#include "base/digest.h"
#include "base/encoding.h"
#include "base/url.h"

namespace exeat::vault {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";

// S3 signs the key that it has decoded, so a path is encoded once, and not tidied.
void add_s3_path(std::string& out, std::string_view path) {
  for (size_t slash = 0; slash != std::string_view::npos; path.remove_prefix(slash + 1)) {
    slash = path.find('/');
    out += percent_encode(percent_decode(path.substr(0, slash)));
    if (slash != std::string_view::npos) out += '/';
  }
}

// The others resolve dots and doubled slashes, and encode the path as it was sent once more.
void add_other_path(std::string& out, std::string_view path) {
  const bool ends_in_slash = path.ends_with('/');
  std::vector<std::string_view> segments;
  while (!path.empty()) {
    const std::string_view segment = take_until(path, '/');
    if (segment == ".." && !segments.empty()) segments.pop_back();
    if (!segment.empty() && segment != "." && segment != "..") segments.push_back(segment);
  }
  for (const std::string_view segment : segments) out.append("/").append(percent_encode(segment));
  if (segments.empty() || ends_in_slash) out += '/';
}

void add_query(std::string& out, std::string_view query) {
  std::vector<std::pair<std::string, std::string>> parameters;
  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    if (value.empty()) continue;
    const std::string_view name = take_until(value, '=');
    parameters.emplace_back(percent_encode(form_decode(name)), percent_encode(form_decode(value)));
  }
  std::ranges::sort(parameters);
  for (const auto& [name, value] : parameters) out.append(name).append("=").append(value) += '&';
  if (!parameters.empty()) out.pop_back();
}

bool is_listed(std::string_view name, std::string_view list) {
  while (!list.empty()) {
    if (equals_ignoring_case(take_until(list, ';'), name)) return true;
  }
  return false;
}

void add_with_single_spaces(std::string& out, std::string_view value) {
  for (size_t gap = 0; (gap = value.find(' ')) != std::string_view::npos;) {
    out += value.substr(0, gap + 1);
    value = trim(value.substr(gap));
  }
  out += value;
}

// Returns their names, as SignedHeaders lists them.
std::string add_headers(std::string& out, const RequestHead& head, const Signing& signing,
                        std::string_view date) {
  const std::string length = std::to_string(head.body.length.value_or(0));
  std::vector<std::pair<std::string, std::string_view>> headers;
  headers.reserve(head.fields.size() + 4);
  headers.emplace_back("host", head.authority);
  headers.emplace_back("x-amz-date", date);
  if (!signing.session.empty()) headers.emplace_back("x-amz-security-token", signing.session);
  if (head.body.length && is_listed("content-length", signing.headers)) {
    headers.emplace_back("content-length", length);
  }
  for (const Field field : head.fields) {
    if (starts_with_ignoring_case(field.name, "x-amz-") || is_listed(field.name, signing.headers)) {
      headers.emplace_back(to_lower(field.name), field.value);
    }
  }
  std::ranges::stable_sort(headers, {}, [](const auto& header) -> auto& { return header.first; });

  std::string names;
  std::string_view previous;
  for (const auto& [name, value] : headers) {
    if (name == std::exchange(previous, name)) {
      out.back() = ',';
    } else {
      out.append(name) += ':';
      names.append(names.empty() ? "" : ";").append(name);
    }
    add_with_single_spaces(out, value);
    out += '\n';
  }
  return names;
}

// 20150830T123600Z
std::string compact_time(WallTime time) {
  std::string text = format_time(time);
  text.erase(text.find('.'), 4);
  std::erase_if(text, [](char c) { return c == '-' || c == ':'; });
  return text;
}

Sha256 sign_text(const Signing& signing, std::string_view day, std::string_view text) {
  Sha256 key = hmac_sha256(Secret::join({"AWS4", signing.secret}).reveal(), day);
  for (const std::string_view part :
       {signing.region, signing.service, std::string_view("aws4_request"), text}) {
    key = hmac_sha256(key.view(), part);
  }
  return key;
}

}  // namespace

bool is_like_s3(std::string_view service) {
  return service == "s3" || service == "s3express" || service.starts_with("s3-");
}

Signature sign_v4(const RequestHead& head, const Signing& signing) {
  constexpr size_t kRoomForTheRest = 512;
  std::string date = compact_time(signing.time);
  std::string request;
  // Growing would leave a copy of the session token behind.
  request.reserve(3 * head.target.size() + head.fields.lines().size() + signing.session.size() +
                  signing.headers.size() + kRoomForTheRest);
  request.append(head.method) += '\n';
  (is_like_s3(signing.service) ? add_s3_path : add_other_path)(request, head.path());
  request += '\n';
  add_query(request, head.query());
  request += '\n';
  const std::string names = add_headers(request, head, signing, date);
  request.append("\n").append(names).append("\n").append(signing.payload);
  const std::string digest = sha256(request).hex();
  wipe(request);

  const std::string_view day = std::string_view(date).substr(0, date.find('T'));
  const std::string scope =
      fmt::format("{}/{}/{}/aws4_request", day, signing.region, signing.service);
  const Sha256 signature =
      sign_text(signing, day, fmt::format("{}\n{}\n{}\n{}", kAlgorithm, date, scope, digest));
  return {std::move(date),
          Secret::join({kAlgorithm, " Credential=", signing.key_id, "/", scope,
                        ", SignedHeaders=", names, ", Signature=", signature.hex()})};
}

}  // namespace exeat::vault
