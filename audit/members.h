#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Picks members out of a line of our own writing, for work on millions of them. A quote inside a
// text is always escaped, so no text can pass for a key.
namespace exeat::audit {

// Far faster than string_view::find, which stops at every quote.
size_t find_in(std::string_view line, std::string_view text);

// A text with its escapes and without its quotes, or a number or a flag. Empty if the member is
// absent or null. Of a list it gives only the first bytes. It would find a member of a nested
// object too, so it is not for records that have `labels`.
std::string_view stored_at(std::string_view line, std::string_view key);
uint64_t number_at(std::string_view line, std::string_view key);

// From a text to the form that stored_at() gives, and back.
std::string as_stored(std::string_view text);
std::string from_stored(std::string_view stored);

}  // namespace exeat::audit
