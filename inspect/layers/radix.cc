#include "inspect/layers/radix.h"

#include <algorithm>
#include <array>

#include "inspect/alphabet.h"
#include "inspect/archive/signature.h"
#include "inspect/digit_runs.h"

namespace exeat::inspect {
namespace {

using Values = std::array<uint8_t, 256>;

constexpr Values values_of(std::string_view digits, std::string_view other_spelling) {
  Values values{};
  for (size_t i = 0; i < digits.size(); ++i) {
    values[digits[i]] = values[other_spelling[i]] = static_cast<uint8_t>(i);
  }
  return values;
}

constexpr Values kBase64 =
    values_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
              "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
constexpr Values kHex = values_of("0123456789abcdef", "0123456789ABCDEF");

inline void decode_base64_group(const char* digits, char* out) {
  const auto value = [digits](size_t i) -> uint32_t {
    return kBase64[static_cast<unsigned char>(digits[i])];
  };
  const uint32_t bits = (value(0) << 18U) | (value(1) << 12U) | (value(2) << 6U) | value(3);
  out[0] = static_cast<char>(bits >> 16U);
  out[1] = static_cast<char>(bits >> 8U);
  out[2] = static_cast<char>(bits);
}

void decode_base64(std::string_view digits, char* out) {
  size_t at = fastest_kernels().decode_base64(digits.data(), digits.size(), out);
  out += at / 4 * 3;
  for (; at + 4 <= digits.size(); at += 4, out += 3) decode_base64_group(digits.data() + at, out);
  std::array<char, 4> last{};
  digits.copy(last.data(), last.size(), at);
  decode_base64_group(last.data(), out);
}

void decode_hex(std::string_view digits, char* out) {
  const auto* const in = reinterpret_cast<const unsigned char*>(digits.data());
  for (size_t i = 0; i < digits.size() / 2; ++i) {
    out[i] = static_cast<char>((kHex[in[2 * i]] << 4U) | kHex[in[(2 * i) + 1]]);
  }
}

}  // namespace

// Either finds any eleven bytes of ASCII.
const Radix& Radix::base64() {
  static const Radix kRadix{.digit_bits = 6,
                            .group_digits = 4,
                            .group_bytes = 3,
                            .shortest_run = kShortestBase64Run,
                            .long_run = 48,
                            .text_digits = 12,
                            .signatures = archive::kBase64Signatures,
                            .is_digit = is_base64,
                            .decode = decode_base64,
                            .find_text_in_block = fastest_kernels().find_base64_text};
  return kRadix;
}

const Radix& Radix::hex() {
  static const Radix kRadix{.digit_bits = 4,
                            .group_digits = 2,
                            .group_bytes = 1,
                            .shortest_run = kShortestHexRun,
                            .long_run = 72,
                            .text_digits = 22,
                            .signatures = archive::kHexSignatures,
                            .is_digit = is_hex_digit,
                            .decode = decode_hex,
                            .find_text_in_block = fastest_kernels().find_hex_text};
  return kRadix;
}

uint64_t Radix::find_text(std::string_view text, Span within) const {
  const size_t places = std::min(step_back(within.size() + 1, text_digits), text_step());
  const uint64_t wanted = (uint64_t{1} << places) - 1;
  if (within.begin + kBlockBytes <= text.size()) {
    return find_text_in_block(&text[within.begin]) & wanted;
  }
  std::array<char, kBlockBytes> padded{};
  text.copy(padded.data(), padded.size(), within.begin);
  return find_text_in_block(padded.data()) & wanted;
}

}  // namespace exeat::inspect
