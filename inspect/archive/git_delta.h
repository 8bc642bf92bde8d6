#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "inspect/archive/member_stream.h"
#include "inspect/archive/object_cache.h"

namespace exeat::inspect::archive {

// Twice the largest file that git makes deltas of, unless it is told otherwise.
constexpr uint64_t kMaxDeltaResultBytes = uint64_t{1} << 30;
// Shown on each side of a change. It is the longest piece of a secret.
constexpr size_t kDeltaContextBytes = 512;

// Follows a delta, and writes what is new in the object that it makes: stretches, each after a line
// feed, so that none is taken for the start of a file.
//
// With a base, which was judged when it came, a stretch is a change with its context. Without one,
// it is inserts that follow each other. A change to an archive needs all of it, so a file
// that holds one is written whole.
class GitDelta {
 public:
  enum class Outcome : uint8_t { kSound, kCorrupt, kTooLarge };

  // `base` may be null, and must outlive it. It is not used for a result of over `most` bytes.
  GitDelta(const GitObject* base, size_t most) : base_(base), most_(most) {}

  Outcome feed(std::string_view bytes, MemberStream& members);
  bool complete() const { return stage_ == Stage::kInstructions && left_ == 0 && field_.empty(); }
  // Whether it makes an object of which only the inserts are seen.
  bool is_blind() const { return stage_ == Stage::kInstructions && !result_; }
  // The new object, if it was built.
  std::optional<GitObject> take_result() { return std::exchange(result_, std::nullopt); }
  size_t footprint() const { return result_ ? result_->footprint() : 0; }

 private:
  enum class Stage : uint8_t { kBaseSize, kResultSize, kInstructions };

  Outcome read_size(MemberStream& members);
  Outcome read_instruction(std::string& news);
  void insert(std::string_view bytes, std::string& news);
  void copy(size_t offset, size_t size, std::string& news);
  void show_before_seam(std::string& news);
  void show_until(size_t end, std::string& news);

  const GitObject* base_;
  size_t most_;
  Stage stage_ = Stage::kBaseSize;
  std::string field_;  // A size or an instruction, so far.
  uint64_t base_size_ = 0;
  uint64_t left_ = 0;  // Of the result.
  size_t insert_left_ = 0;

  std::optional<GitObject> result_;
  size_t shown_until_ = 0;
  bool in_stretch_ = false;
  bool shows_all_ = false;
};

}  // namespace exeat::inspect::archive
