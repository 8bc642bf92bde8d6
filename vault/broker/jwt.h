#pragma once

#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/json.h"
#include "base/result.h"
#include "base/secret.h"

namespace exeat::vault {

// By RS256 or ES256, as the key in `pem` allows. `key_id` may be empty.
Result<Secret> sign_jwt(std::string_view pem, std::string_view key_id, const json::object& claims);

// A time as claims hold it.
inline int64_t epoch_seconds(WallTime time) {
  return time.time_since_epoch() / std::chrono::seconds(1);
}

// The lines of base64 of any private key in `text`, which may be PEM or JSON that holds PEM.
std::vector<std::string_view> private_key_lines(std::string_view text);

}  // namespace exeat::vault
