#include "base/encoding.h"

#include <openssl/evp.h>

#include <algorithm>

#include "base/ascii.h"

namespace exeat {
namespace {

constexpr size_t base64_size(size_t size) { return (size + 2) / 3 * 4; }

// `out` needs one byte more than the result, for OpenSSL's terminator.
void write_base64(std::string_view bytes, std::span<char> out) {
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(out.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
}

std::optional<char> hex_pair(std::string_view text) {
  if (text.size() < 2) return std::nullopt;
  const int high = OPENSSL_hexchar2int(static_cast<unsigned char>(text[0]));
  const int low = OPENSSL_hexchar2int(static_cast<unsigned char>(text[1]));
  if (high < 0 || low < 0) return std::nullopt;
  return static_cast<char>(high * 16 + low);
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text(base64_size(bytes.size()) + 1, '\0');
  write_base64(bytes, text);
  text.pop_back();
  return text;
}

Secret to_base64(const Secret& bytes) {
  Secret text = Secret::zeroed(base64_size(bytes.size()) + 1);
  write_base64(bytes.reveal(), text.reveal_for_writing());
  text.truncate(text.size() - 1);
  return text;
}

std::string to_base64url(std::string_view bytes) {
  std::string text = to_base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  const auto in_alphabet = [](char c) { return is_alnum(c) || c == '+' || c == '/'; };
  if (text.size() % 4 == 1 || !std::all_of(text.begin(), text.end(), in_alphabet)) {
    return std::nullopt;
  }
  const Secret padded = Secret::join({text, std::string_view("===", (4 - text.size() % 4) % 4)});
  std::string bytes(padded.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(padded.reveal().data()),
                      static_cast<int>(padded.size())) < 0) {
    return std::nullopt;
  }
  bytes.resize(text.size() * 3 / 4);
  return bytes;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(bytes.size() * 2, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i]);
    text[2 * i] = kDigits[byte / 16];
    text[2 * i + 1] = kDigits[byte % 16];
  }
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size() / 2);
  for (; !text.empty(); text.remove_prefix(2)) {
    const std::optional<char> byte = hex_pair(text);
    if (!byte) return std::nullopt;
    bytes += *byte;
  }
  return bytes;
}

std::string percent_encode(std::string_view bytes) {
  std::string text;
  text.reserve(3 * bytes.size());  // Growing would leave copies of a secret behind.
  for (const char c : bytes) {
    if (is_alnum(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      text += c;
    } else {
      text += '%';
      text += to_upper(to_hex({&c, 1}));
    }
  }
  return text;
}

std::string percent_decode(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size());
  while (!text.empty()) {
    const std::optional<char> escaped = text[0] == '%' ? hex_pair(text.substr(1)) : std::nullopt;
    bytes += escaped.value_or(text[0]);
    text.remove_prefix(escaped ? 3 : 1);
  }
  return bytes;
}

}  // namespace exeat
