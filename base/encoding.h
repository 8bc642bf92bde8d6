#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/secret.h"

namespace exeat {

std::string to_base64(std::string_view bytes);
Secret to_base64(const Secret& bytes);
// The alphabet for URLs, with no padding.
std::string to_base64url(std::string_view bytes);
// The standard alphabet; padding may be left out.
std::optional<std::string> from_base64(std::string_view text);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view text);

// Escapes all but the unreserved characters of RFC 3986.
std::string percent_encode(std::string_view bytes);
// A % that starts no escape stays as it is.
std::string percent_decode(std::string_view text);

}  // namespace exeat
