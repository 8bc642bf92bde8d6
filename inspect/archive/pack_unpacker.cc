#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <utility>

#include "inspect/archive/git_delta.h"
#include "inspect/archive/object_cache.h"
#include "inspect/archive/unpacker.h"

namespace exeat::inspect::archive {
namespace {

using enum Progress::State;

constexpr size_t kPackHeaderBytes = 12;
constexpr size_t kSha1Bytes = 20;
constexpr size_t kSha256Bytes = 32;
constexpr size_t kMaxNumberBytes = 8;

constexpr unsigned kTree = 2;
constexpr unsigned kOffsetDelta = 6;
constexpr unsigned kIdDelta = 7;
constexpr std::array<std::string_view, 8> kTypeNames{"", "commit", "tree", "blob", "tag"};

// A few bytes of a delta can make megabytes, and a long history has many. So building objects is
// paid from a credit that the pack's own bytes refill, and without credit a delta has no base.
constexpr size_t kMaxBuildCredit = size_t{256} << 20;
constexpr size_t kCreditPerByte = 512;
// Where deltas name their bases by id, each object is hashed as well.
constexpr size_t kHashedPrice = 8;
constexpr size_t kMaxKnownTrees = size_t{1} << 17U;

// Takes bytes from `bytes` up to one without the top bit. Empty if there is none yet.
std::string_view take_number(std::string_view& bytes) {
  const std::string_view most = bytes.substr(0, kMaxNumberBytes);
  const auto* const last = std::ranges::find_if(most, [](char c) { return (c & 0x80) == 0; });
  const std::string_view number =
      last == most.end() ? "" : std::string_view(most.begin(), last + 1);
  bytes.remove_prefix(number.size());
  return number;
}

Progress lack_of_number(std::string_view bytes) {
  return {.state = bytes.size() < kMaxNumberBytes ? kStarved : kBroken};
}

// The first byte has the type and the lowest four bits.
uint64_t object_size(std::string_view number) {
  uint64_t size = 0;
  for (; number.size() > 1; number.remove_suffix(1)) size = (size << 7U) | (number.back() & 0x7FU);
  return (size << 4U) | (number.front() & 0x0FU);
}

// Highest bits first, and each length starts where the shorter one ends.
uint64_t base_distance(std::string_view number) {
  uint64_t distance = number.front() & 0x7FU;
  for (const char byte : number.substr(1)) distance = ((distance + 1) << 7U) | (byte & 0x7FU);
  return distance;
}

bool starts_zlib_stream(std::string_view bytes) {
  const unsigned header = (static_cast<uint8_t>(bytes[0]) * 256U) + static_cast<uint8_t>(bytes[1]);
  return (header & 0x8F20U) == 0x0800 && header % 31 == 0;
}

// The format is in git's gitformat-pack(5). Each object is a member.
class PackUnpacker final : public Unpacker {
 public:
  explicit PackUnpacker(size_t id_size) : id_size_(id_size) {}

  Progress step(Window input, bool /*ends*/, MemberStream& members) override {
    if (decoder_) return unpack(input, members);
    if (!objects_left_) return read_pack_header(input);
    if (*objects_left_ > 0) return read_object_header(input, members);
    // The checksum. What is left of a longer one that no delta has shown does no harm.
    const size_t size = std::max(id_size_, kSha1Bytes);
    if (input.bytes.size() < size) return {.state = kStarved, .settled = true};
    return {.state = kDone, .consumed = size};
  }

  size_t footprint() const override {
    return cache_.footprint() + (trees_.size() * sizeof(size_t)) +
           (decoder_ ? decoder_->footprint() : 0) + (delta_ ? delta_->footprint() : 0) +
           (object_ ? object_->footprint() : 0);
  }

 private:
  Progress read_pack_header(Window input) {
    if (input.bytes.size() < kPackHeaderBytes) return {.state = kStarved, .settled = true};
    uint32_t count = 0;
    for (const char byte : input.bytes.substr(8, 4)) {
      count = (count << 8U) | static_cast<uint8_t>(byte);
    }
    objects_left_ = count;
    return {.consumed = kPackHeaderBytes, .settled = true};
  }

  Progress read_object_header(Window input, MemberStream& members) {
    std::string_view rest = input.bytes;
    const std::string_view number = take_number(rest);
    if (number.empty()) return lack_of_number(rest);
    const unsigned type = (static_cast<uint8_t>(number.front()) >> 4U) & 7U;
    object_start_ = input.start;
    left_ = object_size(number);

    if (type == kOffsetDelta) {
      const std::string_view distance = take_number(rest);
      if (distance.empty()) return lack_of_number(rest);
      const size_t base = object_start_ - base_distance(distance);
      if (std::ranges::binary_search(trees_, base)) note_tree();
      begin_delta(cache_.at(base));
    } else if (type == kIdDelta) {
      if (!learn_id_size(rest)) return {.state = kStarved};
      is_hashing_ = true;
      begin_delta(cache_.with_id(rest.substr(0, id_size_), members));
      rest.remove_prefix(id_size_);
    } else if (kTypeNames[type].empty()) {
      return {.state = kBroken};
    } else if (type == kTree) {
      note_tree();
    } else if (left_ <= kMaxCachedObjectBytes) {
      object_.emplace(kTypeNames[type], left_);
    }
    members.count_member();
    decoder_ = make_zlib_decoder();
    return {.consumed = input.bytes.size() - rest.size(), .settled = true};
  }

  // A pack does not name its hash, but zlib data follows an id. False if it needs more bytes.
  bool learn_id_size(std::string_view id) {
    if (id_size_ == 0 && id.size() >= kSha1Bytes + 2) {
      id_size_ = starts_zlib_stream(id.substr(kSha1Bytes)) ? kSha1Bytes : kSha256Bytes;
    }
    return id_size_ != 0 && id.size() >= id_size_;
  }

  size_t price() const { return is_hashing_ ? kHashedPrice : 1; }

  // Trees are a third of a history, and hold only names, which their deltas insert. So they are not
  // kept.
  void note_tree() {
    if (trees_.size() == kMaxKnownTrees) trees_.pop_front();
    trees_.push_back(object_start_);
  }

  void tell_of_blind_delta(MemberStream& members) {
    const bool is_tree = !trees_.empty() && trees_.back() == object_start_;
    if (is_tree || std::exchange(has_told_of_delta_, true)) return;
    members.report({Trouble::Kind::kOpaque, "git-delta",
                    "a git delta's base is not at hand; push with -c pack.window=0"});
  }

  void begin_delta(const GitObject* base) {
    delta_.emplace(base, std::min(kMaxCachedObjectBytes, credit_ / price()));
  }

  Progress unpack(Window input, MemberStream& members) {
    MemberStream::Buffer buffer;
    const MemberStream::Decoded decoded = members.decode(*decoder_, input.bytes, buffer);
    const std::string_view bytes = decoded.bytes.substr(0, left_);
    left_ -= bytes.size();
    const bool ended = decoder_->complete();
    if (object_) object_->append(bytes);
    if (!delta_) members.write(bytes, ended && left_ == 0);

    const auto outcome = delta_ ? delta_->feed(bytes, members) : GitDelta::Outcome::kSound;
    if (delta_ && delta_->is_blind()) tell_of_blind_delta(members);
    if (outcome == GitDelta::Outcome::kTooLarge) {
      return {.state = kOverLimit,
              .cause = "a git delta makes an object of over 1 GiB; push with -c pack.window=0"};
    }
    if (outcome == GitDelta::Outcome::kCorrupt || bytes.size() < decoded.produced) {
      return {.state = kBroken};
    }
    if (!ended) return progress_of(decoded);
    if (left_ > 0 || (delta_ && !delta_->complete())) return {.state = kBroken};
    end_object(input.start + decoded.consumed, members);
    return {.consumed = decoded.consumed, .settled = true, .proven = true};
  }

  void end_object(size_t end, MemberStream& members) {
    members.write({}, /*ends_member=*/true);
    if (delta_) object_ = delta_->take_result();
    if (delta_ && object_) credit_ -= object_->content().size() * price();
    credit_ = std::min(kMaxBuildCredit, credit_ + ((end - object_start_) * kCreditPerByte));
    delta_.reset();
    if (object_) cache_.add(object_start_, std::move(*object_));
    object_.reset();
    decoder_.reset();
    --*objects_left_;
  }

  ObjectCache cache_;
  std::optional<uint32_t> objects_left_;
  size_t id_size_;  // Zero until it is known.
  size_t credit_ = kMaxBuildCredit;
  bool is_hashing_ = false;
  bool has_told_of_delta_ = false;
  std::deque<size_t> trees_;  // Where the latest start.

  // Of the object that is being unpacked.
  std::unique_ptr<Decoder> decoder_;
  size_t object_start_ = 0;
  uint64_t left_ = 0;
  std::optional<GitObject> object_;
  std::optional<GitDelta> delta_;
};

}  // namespace

std::unique_ptr<Unpacker> make_pack_unpacker(std::string_view before) {
  const bool is_sha256 = before.find("object-format=sha256") != std::string_view::npos;
  return std::make_unique<PackUnpacker>(is_sha256 ? kSha256Bytes : 0);
}

}  // namespace exeat::inspect::archive
