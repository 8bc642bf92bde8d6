#include "inspect/needle_index.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "base/random.h"
#include "inspect/alphabet.h"
#include "inspect/digit_runs.h"

namespace exeat::inspect {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kMaxGramBytes = 2 * kWord;
constexpr size_t kMaxStride = 32;
constexpr size_t kFilterWordsPerGram = 8;
constexpr size_t kMaxFilterWords = size_t{1} << 16;

uint64_t load(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, kWord);
  return word;
}

template <typename T>
std::span<char> bytes_of(std::span<T> items) {
  return {reinterpret_cast<char*>(items.data()), items.size_bytes()};
}

std::array<uint64_t, 2> random_key() {
  std::array<uint64_t, 2> key{};
  fill_random(bytes_of<uint64_t>(key));
  return key;
}

// Both have the same size, of at least one word.
bool equal_in_constant_time(std::string_view a, std::string_view b) {
  const size_t last = a.size() - kWord;
  uint64_t difference = load(a.data() + last) ^ load(b.data() + last);
  for (size_t i = 0; i < last; i += kWord) difference |= load(a.data() + i) ^ load(b.data() + i);
  return difference == 0;
}

constexpr size_t word_of(uint64_t hash, size_t words) { return (hash >> 32) & (words - 1); }
constexpr unsigned first_bit(uint64_t hash) { return hash % 64; }
constexpr unsigned second_bit(uint64_t hash) { return (hash >> 16) % 64; }
constexpr bool has_bit(uint64_t word, unsigned bit) { return ((word >> bit) & 1) != 0; }

}  // namespace

NeedleIndex::NeedleIndex(std::vector<Needle> needles) : needles_(std::move(needles)) {
  static const std::array<uint64_t, 2> kProcessKey = random_key();
  key_ = kProcessKey;
  size_t shortest = needles_.front().bytes.size();
  for (const Needle& needle : needles_) {
    shortest = std::min(shortest, needle.bytes.size());
    longest_ = std::max(longest_, needle.bytes.size());
  }
  // A longer stride would reach the start of a key, which is often a well-known prefix.
  stride_ = std::min(std::max(shortest / 3, (shortest - kWord) / 2), kMaxStride);
  gram_bytes_ = std::min(shortest - stride_ + 1, kMaxGramBytes);

  grams_.reserve(needles_.size() * stride_);
  for (uint32_t index = 0; index < needles_.size(); ++index) {
    const std::string_view bytes = needles_[index].bytes.reveal();
    const std::string_view tail = bytes.substr(bytes.size() + 1 - gram_bytes_ - stride_);
    if (tail.size() < kShortestBase64Run || !std::ranges::all_of(tail, is_base64)) {
      grams_are_in_runs_ = false;
    }
    for (size_t back = 0; back < stride_; ++back) {
      const auto offset = static_cast<uint32_t>(bytes.size() - gram_bytes_ - back);
      grams_.push_back({hash_at(&bytes[offset]), index, offset});
    }
  }
  std::ranges::sort(grams_, {}, &Gram::hash);

  filter_.resize(std::min(std::bit_ceil(grams_.size() * kFilterWordsPerGram), kMaxFilterWords));
  for (const Gram& gram : grams_) {
    filter_[word_of(gram.hash, filter_.size())] |=
        (uint64_t{1} << first_bit(gram.hash)) | (uint64_t{1} << second_bit(gram.hash));
  }
}

NeedleIndex::~NeedleIndex() {
  wipe(bytes_of<Gram>(grams_));
  wipe(bytes_of<uint64_t>(filter_));
}

void NeedleIndex::find(std::string_view text, size_t fresh, bool lower_cased, Found& found) const {
  sample(text, {step_back(fresh, gram_bytes_ + stride_), text.size()}, lower_cased, found);
}

void NeedleIndex::find(const Window& window, size_t fresh, bool lower_cased, Found& found) const {
  if (!grams_are_in_runs_) return find(window.text, fresh, lower_cased, found);
  const size_t first = step_back(fresh, gram_bytes_ + stride_);
  for (const Span run : window.runs) {
    if (run.size() + 1 < gram_bytes_ + stride_) continue;
    sample(window.text, {std::max(run.begin, first), run.end}, lower_cased, found);
  }
}

void NeedleIndex::sample(std::string_view text, Span within, bool lower_cased, Found& found) const {
  const std::string_view sampled = text.substr(0, within.end);
  size_t at = next_candidate(sampled, within.begin);
  for (; at != std::string_view::npos; at = next_candidate(sampled, at + stride_)) {
    confirm(text, at, lower_cased, found);
  }
}

inline uint64_t NeedleIndex::hash_at(const char* gram) const {
  const __uint128_t product =
      static_cast<__uint128_t>(load(gram) ^ key_[0]) * (load(gram + gram_bytes_ - kWord) ^ key_[1]);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Every byte of every body passes through this loop, so it reads through unchecked pointers.
size_t NeedleIndex::next_candidate(std::string_view text, size_t at) const {
  const uint64_t* const filter = filter_.data();
  const size_t words = filter_.size();
  for (const size_t end = step_back(text.size() + 1, gram_bytes_); at < end; at += stride_) {
    const uint64_t hash = hash_at(text.data() + at);
    if (has_bit(filter[word_of(hash, words)], first_bit(hash))) return at;
  }
  return std::string_view::npos;
}

void NeedleIndex::confirm(std::string_view text, size_t at, bool lower_cased, Found& found) const {
  const uint64_t hash = hash_at(&text[at]);
  if (!has_bit(filter_[word_of(hash, filter_.size())], second_bit(hash))) return;
  for (const Gram& gram : std::ranges::equal_range(grams_, hash, {}, &Gram::hash)) {
    const Needle& needle = needles_[gram.needle];
    if (gram.offset > at || (needle.lower_cased && !lower_cased)) continue;
    const Span span = Span{0, needle.bytes.size()}.shifted(at - gram.offset);
    if (span.end > text.size() || !equal_in_constant_time(span.of(text), needle.bytes.reveal())) {
      continue;
    }
    ++found.effort;
    add_match(span, needle, text, found.matches);
  }
}

}  // namespace exeat::inspect
