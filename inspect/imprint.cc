#include "inspect/imprint.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cstring>

#include "base/digest.h"
#include "base/random.h"
#include "inspect/alphabet.h"
#include "inspect/digit_runs.h"
#include "inspect/secret_set.h"

namespace exeat::inspect {
namespace {

constexpr size_t kAnchorBytes = kMinSecretBytes;
// A digest of this many bytes costs about as much as confirming one candidate.
constexpr size_t kDigestedPerCandidate = 128;

class AnchorHash {
 public:
  explicit AnchorHash(const std::string& salt) {
    std::memcpy(key_.data(), salt.data(), sizeof key_);
  }

  uint16_t operator()(const char* bytes) const {
    uint64_t first = 0;
    uint32_t last = 0;
    std::memcpy(&first, bytes, sizeof first);
    std::memcpy(&last, bytes + sizeof first, sizeof last);
    return static_cast<uint16_t>(((first * (key_[0] | 1U)) + (last * (key_[1] | 1U))) >> 48U);
  }

 private:
  std::array<uint64_t, 2> key_{};
};

bool ends_in_a_run(std::string_view bytes) {
  return bytes.size() >= kShortestBase64Run &&
         std::ranges::all_of(bytes.substr(bytes.size() - kShortestBase64Run), is_base64);
}

std::string salted_digest(const std::string& salt, std::string_view bytes) {
  return std::string(sha256(Secret::join({salt, bytes}).reveal()).view());
}

}  // namespace

Imprint Imprint::of(std::string_view secret) {
  static const std::string kSalt = random_bytes(sizeof(AnchorHash));
  Imprint imprint{.salt = kSalt,
                  .size = static_cast<uint32_t>(secret.size()),
                  .has_only_usual_bytes = std::ranges::all_of(secret, is_usual_key_byte),
                  .looks_escaped = secret.find_first_of("%\\") != std::string_view::npos};
  static const Detector kNobodys;
  std::vector<Needle> needles;
  if (secret.size() >= kMinSecretBytes) add_needles(secret, kNobodys, needles);
  drop_repeated_needles(needles);
  for (const Needle& needle : needles) {
    const std::string_view bytes = needle.bytes.reveal();
    const std::string_view tail = bytes.substr(bytes.size() - kAnchorBytes);
    imprint.ends_in_runs = imprint.ends_in_runs && ends_in_a_run(bytes);
    imprint.traces.push_back({static_cast<uint32_t>(bytes.size()), AnchorHash(kSalt)(tail.data()),
                              salted_digest(kSalt, bytes), needle.shares_before,
                              needle.shares_after, needle.lower_cased});
  }
  // The needles were in the order of their bytes, which says something of those.
  std::ranges::sort(imprint.traces, {}, &Trace::digest);
  return imprint;
}

void ImprintIndex::add(const Imprint& imprint, const Detector& detector) {
  assert(salt_.empty() || salt_ == imprint.salt);
  salt_ = imprint.salt;
  ends_in_runs_ = ends_in_runs_ && imprint.ends_in_runs;
  for (const Imprint::Trace& trace : imprint.traces) {
    const auto place = std::ranges::upper_bound(
        known_, trace.anchor, {}, [](const Known& each) { return each.trace.anchor; });
    known_.insert(
        place,
        {trace, {{}, &detector, trace.shares_before, trace.shares_after, trace.lower_cased}});
    anchors_[trace.anchor] = true;
    longest_ = std::max<size_t>(longest_, trace.size);
  }
}

void ImprintIndex::find(std::string_view text, size_t fresh, bool lower_cased, Found& found) const {
  search(text, {step_back(fresh, kAnchorBytes), text.size()}, lower_cased, found);
}

void ImprintIndex::find(const Window& window, size_t fresh, bool lower_cased, Found& found) const {
  if (!ends_in_runs_) return find(window.text, fresh, lower_cased, found);
  const size_t first = step_back(fresh, kAnchorBytes);
  for (const Span run : window.runs) {
    search(window.text, {std::max(run.begin, first), run.end}, lower_cased, found);
  }
}

void ImprintIndex::search(std::string_view text, Span within, bool lower_cased,
                          Found& found) const {
  const AnchorHash hash(salt_);
  for (size_t at = within.begin; at + kAnchorBytes <= within.end; ++at) {
    const uint16_t anchor = hash(text.data() + at);
    if (anchors_[anchor]) confirm(text, at + kAnchorBytes, anchor, lower_cased, found);
  }
}

void ImprintIndex::confirm(std::string_view text, size_t end, uint16_t anchor, bool lower_cased,
                           Found& found) const {
  for (const auto& [trace, needle] : std::ranges::equal_range(
           known_, anchor, {}, [](const Known& each) { return each.trace.anchor; })) {
    if (trace.size > end || (trace.lower_cased && !lower_cased)) continue;
    const Span span{end - trace.size, end};
    found.effort += 1 + (trace.size / kDigestedPerCandidate);
    if (salted_digest(salt_, span.of(text)) == trace.digest) {
      add_match(span, needle, text, found.matches);
    }
  }
}

}  // namespace exeat::inspect
