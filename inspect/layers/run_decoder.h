#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/layers/digits.h"
#include "inspect/layers/line_break.h"
#include "inspect/layers/nesting.h"
#include "inspect/layers/radix.h"
#include "inspect/layers/search.h"
#include "inspect/layers/source_map.h"

namespace exeat::inspect {

class Lane;

// Finds the runs of base64 or hex in a stream, joins their lines, and has what they spell scanned.
//
// A run may start with characters that only look like digits, as in a path, so there is a lane for
// each alignment. The first takes a long run whole; the others only the stretches that spell text,
// and an archive near the start of the run.
class RunDecoder : Pinned {
 public:
  RunDecoder(Search& search, const Radix& radix, Nesting nesting);
  ~RunDecoder();

  // `runs` are those of its radix, as inspect/digit_runs.h finds them.
  void feed(std::string_view text, std::span<const Span> runs, Ending ending, Sightings& sightings);

  // As Layer's.
  size_t pending() const;
  size_t oldest() const;
  size_t footprint() const;

 private:
  enum class State : uint8_t { kOutside, kInLine, kInBreak };

  size_t read_outside(std::string_view text, std::span<const Span> runs, size_t at);
  size_t read_line(std::string_view text, std::span<const Span> runs, size_t at);
  size_t read_break(std::string_view text, size_t at);
  bool has_signature(std::string_view digits) const;
  bool spells_text(std::string_view text, Span run) const;
  void end_run();
  void examine();
  void look_for_archives();
  void open_archive(size_t digit);
  void follow(Span text);
  Lane& lane(size_t alignment);
  void deliver(Ending ending, Sightings& sightings);
  size_t first_needed_digit() const;

  Search& search_;
  const Radix& radix_;
  Nesting nesting_;
  State state_ = State::kOutside;
  LineBreak break_;
  bool after_backslash_ = false;
  size_t received_ = 0;

  // Digits are numbered through all runs. `lines_` leads from those numbers to the stream.
  Digits digits_;
  SourceMap lines_;
  size_t run_begin_ = 0;
  size_t line_begin_ = 0;
  std::vector<size_t> unchecked_lines_;  // Where they begin. Each may start an archive.
  size_t examined_ = 0;
  bool is_wrapped_ = false;
  std::array<std::unique_ptr<Lane>, Radix::kMaxGroupDigits> lanes_;
};

}  // namespace exeat::inspect
