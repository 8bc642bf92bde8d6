#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "policy/pattern.h"

// Host names and variable names, as people type them.
namespace exeat::config {

// Where a sandbox talks to the gateway itself.
constexpr std::string_view kOwnHost = "exeat.internal";
constexpr std::string_view kProjectVariable = "GOOGLE_CLOUD_PROJECT";

// Spells an international name as clients send it. A policy::ToAscii.
Result<std::string> to_ascii(std::string_view name);

// "host", "host:port", or a URL with no path.
Result<policy::Site> parse_site(std::string_view text);

// A site that a secret may be sent to: TLS, and no wildcard over names that anybody can register.
Result<policy::Site> parse_credential_site(std::string_view text);

// That needs a list, which a process must read before it gives up its files.
void read_public_suffixes();

// Where a sandbox reaches the gateway: "host" or "host:port", with or without "http://".
Result<policy::Site> parse_proxy_address(std::string_view text);

// Fails unless a sandbox can hold a placeholder in this variable.
Result<> check_placeholder_variable(std::string_view name);

// For profiles and patterns: letters, digits, '_', '-' and '.', up to 128 of them.
Result<> check_name(std::string_view name);

}  // namespace exeat::config
