#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/encoding.h"
#include "inspect/alphabet.h"
#include "inspect/digit_runs.h"
#include "inspect/vector/kernels.h"
#include "tests/inspect/harness.h"

namespace exeat::inspect::test {
namespace {

using namespace std::string_view_literals;
using Pairs = std::vector<std::pair<size_t, size_t>>;

constexpr size_t kBlocks = 256;

Pairs pairs_of(const std::vector<Span>& spans) {
  Pairs pairs;
  for (const Span span : spans) pairs.emplace_back(span.begin, span.end);
  return pairs;
}

Pairs plain_runs(std::string_view text, bool (*is_member)(char), size_t shortest) {
  Pairs runs;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::find_if_not(text.begin() + begin, text.end(), is_member) - text.begin();
    if (end - begin >= shortest || end == text.size()) runs.emplace_back(begin, end);
  }
  return runs;
}

std::vector<uint64_t> classes_of(const Kernels& kernels, ByteClass kind, const std::string& text) {
  std::vector<uint64_t> words(kBlocks);
  kernels.classify(kind, text.data(), kBlocks, words.data());
  return words;
}

std::vector<const Kernels*> usable_kernels() {
  std::vector<const Kernels*> usable{&kPortableKernels, &fastest_kernels()};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) usable.push_back(&kAvx2Kernels);
#endif
  return usable;
}

}  // namespace

TEST_CASE("runs of digits are those that a plain search finds") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const std::string alphabet = repeat("0aF9", 1 + (seed % 20)) + "z_/ \xE9";
    const std::string text = noise(seed < 200 ? seed : 4000 + seed, alphabet, seed);
    const std::vector<Span> runs = find_base64_runs(text);
    REQUIRE(pairs_of(runs) == plain_runs(text, is_base64, kShortestBase64Run));
    REQUIRE(pairs_of(find_hex_runs(text, runs)) == plain_runs(text, is_hex_digit, kShortestHexRun));
  }
}

TEST_CASE("each set of kernels classifies as the portable one does") {
  const size_t size = (kBlocks * kBlockBytes) + kClassifierReach;
  for (const std::string& text :
       {noise(size), noise(size, "PKAustar\\%/x\"{[\n\r\x1f\x8b(\xb5\0"sv)}) {
    for (auto kind = uint8_t{0}; kind <= static_cast<uint8_t>(ByteClass::kJsonStringStop); ++kind) {
      for (const Kernels* const kernels : usable_kernels()) {
        CHECK(classes_of(kPortableKernels, ByteClass{kind}, text) ==
              classes_of(*kernels, ByteClass{kind}, text));
      }
    }
  }
}

TEST_CASE("each set of kernels decodes base64, and tells text in it") {
  for (const Kernels* const kernels : usable_kernels()) {
    const std::string bytes = noise(960);
    const std::string digits = to_base64(bytes);
    for (const std::string& spelling : {digits, replaced(replaced(digits, "+", "-"), "/", "_")}) {
      std::string decoded(bytes.size() + 1, '\0');
      CHECK(kernels->decode_base64(spelling.data(), spelling.size(), decoded.data()) ==
            digits.size());
      CHECK(decoded.starts_with(bytes));
    }

    const std::string binary = repeat("\xFF", 21);
    CHECK(kernels->find_base64_text(to_base64(fmt::format("{0}nine\tbyte{0}", binary)).data()) ==
          uint64_t{1} << 28U);
    CHECK(kernels->find_hex_text(to_hex("\xFF\xFF"
                                        "eleven byte" +
                                        binary)
                                     .data()) %
              32 ==
          16);

    const std::array<uint64_t, kWordStep + 1> words{0xFFULL << 56U, 0x7F, 0x3FFF};
    std::array<uint64_t, kWordStep> starts{};
    kernels->find_runs(words.data(), kWordStep, 15, starts.data());
    CHECK(starts == std::array<uint64_t, kWordStep>{1ULL << 56U});
  }
}

}  // namespace exeat::inspect::test
