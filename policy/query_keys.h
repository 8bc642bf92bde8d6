#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/http_message.h"

// Credentials and methods that a sandbox puts in a query.
namespace exeat::policy {

// The methods, in upper case, that Google's APIs would use in place of the request's own.
std::vector<std::string> find_method_overrides(std::string_view query);

struct Credential;

// The usual spelling of the first key that holds somebody else's credential; empty if there is
// none.
std::string_view find_foreign_key(std::string_view query, const Credential& credential);
// Whether `key` has a value that is a placeholder, or one that is not.
bool has_placeholder_in(std::string_view query, std::string_view key);
bool has_other_value_in(std::string_view query, std::string_view key);

// In all of these, the other parameters stay byte for byte.
void remove_foreign_keys(RequestHead& head, const Credential& credential);
void remove_keys(RequestHead& head, std::span<const std::string_view> keys);
// Leaves one parameter of this key, where the first was or else at the end.
void set_key(RequestHead& head, std::string_view key, std::string_view value);

}  // namespace exeat::policy
