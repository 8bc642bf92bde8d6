#pragma once

#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/http_message.h"
#include "base/secret.h"

// AWS Signature Version 4, in the Authorization header.
namespace exeat::vault {

constexpr std::string_view kAmzDate = "X-Amz-Date";
constexpr std::string_view kAmzToken = "X-Amz-Security-Token";

struct Signing {
  std::string_view key_id;
  std::string_view secret;
  // May be empty.
  std::string_view session;
  std::string_view region;
  std::string_view service;
  // Names in lower case, with ';' between them. Host and every x-amz- header are always signed.
  std::string_view headers;
  // The body's SHA-256 in hex, or a word such as UNSIGNED-PAYLOAD.
  std::string_view payload;
  WallTime time;
};

struct Signature {
  std::string date;
  Secret authorization;
};

// Whether a service takes its paths as S3 does, and needs x-amz-content-sha256.
bool is_like_s3(std::string_view service);

// `head` has neither kAmzDate nor kAmzToken. The caller sends both, the second if there is a
// session.
Signature sign_v4(const RequestHead& head, const Signing& signing);

}  // namespace exeat::vault
