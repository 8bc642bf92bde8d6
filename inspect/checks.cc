#include "inspect/checks.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/ascii.h"
#include "base/encoding.h"
#include "inspect/alphabet.h"

namespace exeat::inspect {
namespace {

uint32_t crc_of(std::string_view text) {
  return static_cast<uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

// The last six characters are the CRC-32 of those between them and the prefix, in base 62.
bool has_github_checksum(std::string_view text, Span match) {
  constexpr std::string_view kDigits =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  const size_t sum_begin = match.end - 6;
  uint32_t crc = crc_of(Span{text.find('_', match.begin) + 1, sum_begin}.of(text));
  for (size_t at = match.end; at > sum_begin; --at, crc /= 62) {
    if (text[at - 1] != kDigits[crc % 62]) return false;
  }
  return true;
}

// After the last underscore stands the CRC-32 of all before it, in hex with the low byte first.
bool has_grafana_checksum(std::string_view text, Span match) {
  const uint32_t crc = crc_of(Span{match.begin, match.end - 9}.of(text));
  std::string bytes;
  for (unsigned shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(crc >> shift);
  return match.of(text).ends_with(to_hex(bytes));
}

// BIP 173.
bool has_bech32_checksum(std::string_view text, Span match) {
  constexpr std::string_view kDigits = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
  constexpr std::array<uint32_t, 5> kGenerator{0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD,
                                               0x2A1462B3};
  uint32_t sum = 1;
  const auto add = [&](size_t value) {
    const uint32_t top = sum >> 25U;
    sum = ((sum & 0x1FFFFFFU) << 5U) ^ static_cast<uint32_t>(value);
    for (size_t i = 0; i < kGenerator.size(); ++i) sum ^= ((top >> i) & 1U) * kGenerator[i];
  };
  const std::string_view token = match.of(text);
  const std::string_view label = token.substr(0, token.rfind('1'));
  for (const char c : label) add(to_lower(c) >> 5);
  add(0);
  for (const char c : label) add(to_lower(c) & 31);
  for (const char c : token.substr(label.size() + 1)) add(kDigits.find(to_lower(c)));
  return sum == 1;
}

// How often one of lower case, upper case, digits and signs gives way to another.
size_t changes_of_kind(std::string_view text) {
  const auto kind = [](char c) {
    return static_cast<int>(is_lower(c)) + (2 * static_cast<int>(is_upper(c))) +
           (3 * static_cast<int>(is_digit(c)));
  };
  size_t changes = 0;
  for (size_t i = 1; i < text.size(); ++i) changes += kind(text[i]) != kind(text[i - 1]) ? 1 : 0;
  return changes;
}

// Documentation has variables, plain words, and words that say "password" in some way.
bool is_real_password(std::string_view text, Span match) {
  constexpr size_t kPlain = 3;
  constexpr size_t kRandom = 8;
  constexpr auto kWords =
      std::to_array<std::string_view>({"pass", "ssw", "p4ss", "pa55", "pwd", "secret", "s3cr",
                                       "change", "test", "dummy", "sample"});
  const std::string_view password = match.of(text);
  const bool is_variable = password.starts_with('$') || password.ends_with('%');
  const size_t changes = changes_of_kind(password);
  if (is_variable || changes < kPlain) return false;
  if (changes >= kRandom) return true;
  const std::string lower = to_lower(password);
  return std::ranges::any_of(password, is_digit) && std::ranges::none_of(kWords, [&](auto word) {
           return lower.find(word) != std::string::npos;
         });
}

// A program's table of names runs them together, as in "npm_cachingStringRef...".
bool has_digit(std::string_view text, Span match) {
  return std::ranges::any_of(match.of(text), is_digit);
}

// A signed URL or form names the key that signed it, and that id opens nothing.
bool names_no_signer(std::string_view text, Span match) {
  std::string_view before = Span{step_back(match.begin, 32), match.begin}.of(text);
  if (before.ends_with("%3D")) before.remove_suffix(3);
  before = before.substr(0, before.find_last_not_of("=\": \\\r\n") + 1);
  return !to_lower(before).ends_with("x-amz-credential");
}

// Documentation cuts a key short with dots, on its first line.
bool is_not_elided(std::string_view text, Span match) {
  const std::string_view rest = text.substr(match.end, 40);
  return !rest.substr(std::ranges::find_if_not(rest, is_base64) - rest.begin()).starts_with("...");
}

// A subdivision's flag is a black flag, up to seven tag letters or digits, and a cancel tag.
bool is_no_flag(std::string_view text, Span match) {
  constexpr size_t kLongestFlag = size_t{8} * 4;
  return match.size() > kLongestFlag || !text.substr(0, match.begin).ends_with("\xF0\x9F\x8F\xB4");
}

// Whether one of `joints` ties `match` to more of a number, a UUID or a version.
bool is_joined(std::string_view text, Span match, std::string_view joints) {
  const auto ties = [&](char joint, char beyond) {
    return joints.find(joint) != std::string_view::npos &&
           (joint == '-' ? is_alnum(beyond) : is_digit(beyond));
  };
  return (match.begin >= 2 && ties(text[match.begin - 1], text[match.begin - 2])) ||
         (match.end + 2 <= text.size() && ties(text[match.end], text[match.end + 1]));
}

bool stands_alone(std::string_view text, Span match) { return !is_joined(text, match, ".-"); }

// The last first.
std::string digits_backwards(std::string_view text) {
  std::string digits;
  std::copy_if(text.rbegin(), text.rend(), std::back_inserter(digits), is_digit);
  return digits;
}

bool passes_luhn(std::string_view text, Span match) {
  const std::string digits = digits_backwards(match.of(text));
  int sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    const int value = (digits[i] - '0') * (i % 2 == 0 ? 1 : 2);
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10 == 0 && stands_alone(text, match);
}

// ISO 13616: with its first four characters moved to the end, and A as 10, it is 1 modulo 97.
bool passes_mod97(std::string_view text, Span match) {
  const std::string_view iban = match.of(text);
  int rest = 0;
  for (size_t i = 0; i < iban.size(); ++i) {
    const char c = iban[(i + 4) % iban.size()];
    if (is_digit(c)) rest = ((rest * 10) + (c - '0')) % 97;
    if (is_upper(c)) rest = ((rest * 100) + (c - 'A' + 10)) % 97;
  }
  return rest == 1;
}

// The weights run 2 to 7 and then 2 to 6, from the digit before the check digit.
bool has_my_number_digit(std::string_view text, Span match) {
  const std::string digits = digits_backwards(match.of(text));
  size_t sum = 0;
  for (size_t i = 1; i < digits.size(); ++i) sum += (digits[i] - '0') * (i <= 6 ? i + 1 : i - 5);
  const auto expected = static_cast<char>('0' + (sum % 11 <= 1 ? 0 : 11 - (sum % 11)));
  const bool is_spaced = match.of(text).find(' ') != std::string_view::npos;
  return digits[0] == expected && !is_joined(text, match, is_spaced ? ".- " : ".-");
}

constexpr auto kChecks = std::to_array<std::pair<std::string_view, Check>>({
    {"github", has_github_checksum},
    {"grafana", has_grafana_checksum},
    {"bech32", has_bech32_checksum},
    {"password", is_real_password},
    {"has-digit", has_digit},
    {"no-signer", names_no_signer},
    {"not-elided", is_not_elided},
    {"no-flag", is_no_flag},
    {"alone", stands_alone},
    {"luhn", passes_luhn},
    {"mod97", passes_mod97},
    {"my-number", has_my_number_digit},
});

}  // namespace

Check find_check(std::string_view name) {
  for (const auto& [known, check] : kChecks) {
    if (known == name) return check;
  }
  return nullptr;
}

}  // namespace exeat::inspect
