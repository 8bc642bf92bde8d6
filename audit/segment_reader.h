#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "audit/segment_file.h"
#include "base/clock.h"
#include "base/result.h"

namespace exeat::audit {

// The end of a segment.
struct Tail {
  // The last whole line, without its line end.
  std::optional<std::string> line;
  // What follows the last line end, and where it begins.
  std::string unfinished;
  uint64_t unfinished_at = 0;
};

// Reads the lines of a file that may be growing, in bounded memory.
class SegmentReader {
 public:
  static Result<SegmentReader> open(const std::string& path);

  // The next whole line, without its line end and valid until the next call. Nothing at the end,
  // but a later call sees what was added since. A line too long to be a record comes in pieces.
  Result<std::optional<std::string_view>> next();
  void forget_read_ahead() { block_offset_ = block_.size(); }

  // Reads from the back, and does not move next().
  Result<Tail> tail() const;

  // Gives each whole line, the last first, until `visit` returns false. It does not move next().
  Result<> read_backwards(const std::function<bool(std::string_view)>& visit) const;

  // Whether the file still has the line that next() gave last. A writer takes back the lines of a
  // write that failed half way.
  Result<bool> still_has(std::string_view line) const;
  const SegmentFile& file() const { return file_; }
  const std::string& path() const { return file_.path(); }
  // Of the line that next() gave last, from 1.
  uint64_t line_number() const { return line_number_; }
  // How many bytes followed the last line when next() reached the end.
  size_t unfinished_bytes() const { return unfinished_bytes_; }

 private:
  std::optional<std::string_view> take_line();

  SegmentFile file_;
  std::string block_;
  // Where the next line begins, in the block and in the file.
  size_t block_offset_ = 0;
  uint64_t file_offset_ = 0;
  uint64_t line_number_ = 0;
  size_t unfinished_bytes_ = 0;
};

// When the first and the last record were written. Absent if that line is no record.
Result<std::optional<WallTime>> first_time_in(const std::string& path);
Result<std::optional<WallTime>> last_time_in(const std::string& path);

}  // namespace exeat::audit
