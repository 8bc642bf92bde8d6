#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Putting untrusted bytes where people and programs read them.
namespace exeat {

// What a search in a string gives when it finds nothing.
constexpr size_t kNowhere = std::string_view::npos;

// Appends a quoted JSON string of pure ASCII. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

// Safe on one line of a terminal: controls, direction overrides and bytes that are not UTF-8
// become \xNN.
std::string printable(std::string_view text);

// For a POSIX shell, which then runs no part of it. The second quotes only where it must.
std::string shell_quoted(std::string_view text);
std::string shell_word(std::string_view text);

// The candidate that `typed` is most likely a misspelling of; empty when none is close.
std::string_view nearest_spelling(std::string_view typed,
                                  std::span<const std::string_view> candidates);

// "1 rule", "2 rules".
std::string counted(uint64_t count, std::string_view noun);

}  // namespace exeat
