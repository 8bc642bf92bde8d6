#pragma once

#include "inspect/vector/kernels.h"

// This is compiled once for each instruction set. So it calls nothing from the standard library:
// the linker could pick a copy of that which the processor cannot run.
namespace exeat::inspect {

// `Lanes` is private to one source file. It names vectors of one size with several kinds of
// element, and has `bits_of`, which gathers the top bits of bytes. A test gives -1 or 0 in each
// byte.
template <typename Lanes>
class KernelsFor {
 public:
  static constexpr Kernels table() {
    return {classify, find_runs, find_base64_text, find_hex_text, decode_base64};
  }

 private:
  using Vector = Lanes::Vector;
  using Unsigned = Lanes::Unsigned;
  using Groups = Lanes::Groups;
  using Words = Lanes::Words;

  static void classify(ByteClass kind, const char* text, size_t blocks, uint64_t* words) {
    switch (kind) {
      case ByteClass::kBase64: return apply<base64>(text, blocks, words);
      case ByteClass::kHex: return apply<hex>(text, blocks, words);
      case ByteClass::kTokenEscape: return apply<token_escape>(text, blocks, words);
      case ByteClass::kAnyEscape: return apply<any_escape>(text, blocks, words);
      case ByteClass::kSignature: return classify_signatures(text, blocks, words);
      case ByteClass::kJsonOpening: return apply<json_opening>(text, blocks, words);
      case ByteClass::kJsonStringStop: return apply<json_string_stop>(text, blocks, words);
    }
  }

  [[gnu::flatten]] static void find_runs(const uint64_t* words, size_t count, size_t length,
                                         uint64_t* starts) {
    // After three doublings a bit stands for 8, and two more steps make that `length`.
    const size_t fourth = length < 16 ? length - 8 : 8;
    const auto in_low_half = [fourth, fifth = length - 8 - fourth](Words bits) {
      bits &= bits >> 1U;
      bits &= bits >> 2U;
      bits &= bits >> 4U;
      bits &= bits >> fourth;
      return bits & (bits >> fifth) & 0xFFFFFFFFU;
    };
    for (size_t at = 0; at < count; at += sizeof(Words) / sizeof(uint64_t)) {
      const auto own = load<Words>(words + at);
      const Words across = (own >> 32U) | (load<Words>(words + at + 1) << 32U);
      const Words found = in_low_half(own) | (in_low_half(across) << 32U);
      __builtin_memcpy(starts + at, &found, sizeof found);
    }
  }

  // A group's first digit holds six bits of a byte: it is printable, or a tab or line end. The next
  // two hold the top bits of the other bytes.
  [[gnu::flatten]] static uint64_t find_base64_text(const char* block) {
    uint64_t first = 0;
    uint64_t second = 0;
    uint64_t third = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < kBlockBytes; at += sizeof(Vector)) {
      const Vector values = base64_values(load(block + at));
      const auto bits = reinterpret_cast<Groups>(values);
      first |= Lanes::bits_of(is_between(values, 2, 3) | is_between(values, 8, 31)) << at;
      second |= Lanes::bits_of(reinterpret_cast<Vector>(bits << 4U)) << at;
      third |= Lanes::bits_of(reinterpret_cast<Vector>(bits << 6U)) << at;
    }
    const uint64_t groups = first & (~second >> 1U) & (~third >> 2U);
    return groups & (groups >> 4U) & (groups >> 8U);
  }

  [[gnu::flatten]] static uint64_t find_hex_text(const char* block) {
    uint64_t bytes = bits_of_block<high_hex_of_ascii>(block);
    bytes &= bytes >> 2U;
    bytes &= bytes >> 4U;
    bytes &= bytes >> 8U;
    return bytes & (bytes >> 6U);
  }

  [[gnu::flatten]] static size_t decode_base64(const char* digits, size_t count, char* out) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    size_t at = 0;
    for (; at + sizeof(Vector) <= count; at += sizeof(Vector)) {
      const auto six = reinterpret_cast<Groups>(base64_values(load(digits + at)));
      const Groups bytes = ((six & 0x3FU) << 2U) | ((six >> 12U) & 0x03U) |
                           ((six & 0x0F00U) << 4U) | ((six >> 10U) & 0x0F00U) |
                           ((six & 0x030000U) << 6U) | ((six >> 8U) & 0x3F0000U);
#pragma GCC unroll 8
      for (size_t group = 0; group < sizeof(Groups) / sizeof(uint32_t); ++group, out += 3) {
        const uint32_t three = bytes[group];
        __builtin_memcpy(out, &three, sizeof three);
      }
    }
    return at;
  }

  static Vector base64_values(Vector digits) {
    const Vector is_62 = (digits == '+') | (digits == '-');
    const Vector is_63 = (digits == '/') | (digits == '_');
    const Vector is_sign = is_62 | is_63;
    // The values of 'A', 'a' and '0' are 0, 26 and 52.
    const Vector offset = ((digits >= 'A') & -69) + ((digits >= 'a') & -6) + 4;
    return ((digits + offset) & ~is_sign) | (is_62 & 62) | (is_63 & 63);
  }

  template <Vector (*Test)(const char*)>
  static uint64_t bits_of_block(const char* block) {
    uint64_t word = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < kBlockBytes; at += sizeof(Vector)) {
      word |= Lanes::bits_of(Test(block + at)) << at;
    }
    return word;
  }

  template <Vector (*Test)(const char*)>
  [[gnu::flatten]] static void apply(const char* text, size_t blocks, uint64_t* words) {
    for (size_t block = 0; block < blocks; ++block, text += kBlockBytes) {
      words[block] = bits_of_block<Test>(text);
    }
  }

  // Each signature has an unusual byte among the seven after its first, which is quicker to test.
  [[gnu::flatten]] static void classify_signatures(const char* text, size_t blocks,
                                                   uint64_t* words) {
    for (size_t block = 0; block < blocks; ++block, text += kBlockBytes) {
      Vector any = unusual(text + kBlockBytes + kClassifierReach - sizeof(Vector));
#pragma GCC unroll 4
      for (size_t at = 0; at < kBlockBytes; at += sizeof(Vector)) any |= unusual(text + at);
      words[block] = Lanes::bits_of(any) == 0 ? 0 : bits_of_block<signature>(text);
    }
  }

  template <typename Loaded = Vector>
  static Loaded load(const void* at) {
    Loaded loaded;
    __builtin_memcpy(&loaded, at, sizeof loaded);
    return loaded;
  }

  static Vector is_between(Vector bytes, char first, char last) {
    // Moves `last` to the highest signed value, so that one comparison does.
    const Unsigned moved = reinterpret_cast<Unsigned>(bytes) + static_cast<uint8_t>(127 - last);
    return reinterpret_cast<Vector>(moved) >
           static_cast<signed char>(126 - static_cast<uint8_t>(last - first));
  }

  static Vector base64(const char* at) {
    const Vector bytes = load(at);
    return is_between(bytes | 0x20, 'a', 'z') | is_between(bytes, '/', '9') | (bytes == '+') |
           (bytes == '-') | (bytes == '_');
  }

  static Vector hex(const char* at) {
    const Vector bytes = load(at);
    return is_between(bytes, '0', '9') | is_between(bytes | 0x20, 'a', 'f');
  }

  static Vector high_hex_of_ascii(const char* at) {
    const Vector bytes = load(at);
    return is_between(bytes, '2', '7') | (bytes == '0');
  }

  static Vector token_escape(const char* at) {
    const Vector first = load(at);
    const Vector second = load(at + 1);
    // '/', 'u', 'x', '%' and zero, in a range that wraps around. It has little else but the quote.
    const Vector matters = is_between(second, 'u', '/') & (second != '"');
    return (first == '%') | ((first == '\\') & matters);
  }

  static Vector any_escape(const char* at) {
    const Vector bytes = load(at);
    return (bytes == '%') | (bytes == '\\');
  }

  static Vector unusual(const char* at) {
    const Vector bytes = load(at);
    return (bytes < '\t') | (bytes == '\r');
  }

  static Vector signature(const char* at) {
    const Vector first = load(at);
    const Vector second = load(at + 1);
    const Vector gzip = (first == 0x1F) & (second == static_cast<signed char>(0x8B));
    const Vector zstd = (first == 0x28) & (second == static_cast<signed char>(0xB5));
    const Vector blank_line = (first == '\n') & (second == '\r');
    // "PK" or "PA", and a few more.
    const Vector zip_or_pack = (first == 'P') & ((second | ('K' ^ 'A')) == 'K');
    const Vector tar = (first == 'u') & (load(at + 2) == 't') & (load(at + 4) == 'r');
    return gzip | zstd | blank_line | zip_or_pack | tar;
  }

  static Vector json_opening(const char* at) {
    const Vector bytes = load(at);
    return (bytes == '{') | (bytes == '[');
  }

  static Vector json_string_stop(const char* at) {
    const Vector bytes = load(at);
    return (bytes == '"') | (bytes == '\\') | (bytes == '\n');
  }
};

}  // namespace exeat::inspect
