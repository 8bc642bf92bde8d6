#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/finding.h"

// What the finders of secrets, token shapes and patterns have in common.
namespace exeat::inspect {

constexpr char kMask = '*';
constexpr uint32_t kFirstBeyondAscii = 0x80;
constexpr uint32_t kNoCodePoint = 0x110000;
// Starts the name of a finding that says what could not be read.
constexpr std::string_view kUninspectedPrefix = "uninspected:";

struct Detector {
  enum class Kind : uint8_t { kSecret, kShape, kPattern };

  std::string name;
  Kind kind = Kind::kPattern;
  // Absent where it does not apply.
  std::optional<Action> on_request;
  std::optional<Action> on_response;
  // Domains, separated by spaces, to which a token of this shape may be presented.
  std::string_view issuers;
  Consequence consequence = Consequence::kNone;

  std::optional<Action> action(Direction direction) const {
    return direction == Direction::kRequest ? on_request : on_response;
  }
};

struct Span {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool covers(Span other) const { return begin <= other.begin && other.end <= end; }
  Span shifted(size_t offset) const { return {begin + offset, end + offset}; }
  std::string_view of(std::string_view text) const { return text.substr(begin, size()); }
};

// `count` bytes before `position`, or the start.
constexpr size_t step_back(size_t position, size_t count) {
  return position > count ? position - count : 0;
}

enum class Ending : uint8_t {
  kFinal,  // Nothing follows.
  kPause,  // More follows, but the text ends in a delimiter and must be judged as it stands.
  kOpen,   // More follows, and a match that touches the end can wait for it.
};

// A stretch of a stream, or a whole text.
struct Window {
  std::string_view text;
  // The bytes before this were in an earlier window. They cover the finder's reach, unless the
  // stream begins with them.
  size_t fresh = 0;
  // Where `text` stands in the stream.
  size_t offset = 0;
  Ending ending = Ending::kFinal;
  // As find_base64_runs() gives them for `text`.
  std::span<const Span> runs;
  // In protocol buffers a field's tag and length touch its text, and can read as letters.
  bool is_protobuf = false;
};

struct Match {
  const Detector* detector = nullptr;
  Span span;
  // It may go on, and later windows will not reach back to its start.
  bool runs_on = false;
};

// What was found in one window. Matches may overlap, and may repeat those of an earlier window.
struct Found {
  std::vector<Match> matches;
  // The start of a match that waits for the next window. Nothing from here on may leave, and the
  // next window's `fresh` is no later.
  size_t undecided = std::string_view::npos;
  // How many candidates were looked at, as a measure of work.
  size_t effort = 0;

  void sort();
};

// Each detector's latest match in a stream, so that a match found twice is counted once.
class Tally {
 public:
  Span latest(const Detector& detector) const;
  // Takes spans in the order of their starts. False if `span` overlaps an earlier one.
  bool add(const Detector& detector, Span span);

 private:
  std::vector<Match> latest_;
};

Finding& add_finding(Findings& findings, const Detector& detector, Direction direction, Part part,
                     Action action);

}  // namespace exeat::inspect
