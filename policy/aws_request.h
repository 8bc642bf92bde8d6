#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/http_message.h"

namespace exeat::policy {

// What a client's own signature says about the request. Its date and its value do not matter.
struct AwsScope {
  std::string key_id;
  std::string region;
  std::string service;
  // As SignedHeaders lists them.
  std::string headers;
};

// From an Authorization header of Signature Version 4.
std::optional<AwsScope> aws_scope_in_header(std::string_view value);
// From a presigned URL. One of version 2 names no region.
std::optional<AwsScope> aws_scope_in_query(std::string_view query);
// Makes an ordinary request of a presigned one.
void remove_presignature(RequestHead& head);

}  // namespace exeat::policy
