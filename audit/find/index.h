#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "audit/segment_file.h"

// For each sealed segment, which blocks mention which sandbox, host, user, credential, decision and
// type. It only saves reading: each line is still put to the query, and without it all are.
namespace exeat::audit {

// A hash of a member and its value. Two that collide cost only a block read in vain.
using Term = uint64_t;

// `stored` is as stored_at() gives it.
Term term_of(std::string_view key, std::string_view stored);

// A block must have one term of each list. Each is sorted, and there are under 32.
using Conditions = std::vector<std::vector<Term>>;

struct Span {
  uint64_t offset = 0;
  uint64_t size = 0;
};

class Index {
 public:
  // The bytes of its file. It fails for a segment with a line that is no record.
  static Result<std::string> build(const SegmentFile& segment);

  // Reads only the start. Nothing if the file is missing, damaged, or of another segment.
  static std::optional<Index> open(const std::string& path, const SegmentFile& segment);

  // Among its records, as they spell a time.
  const std::string& earliest() const { return earliest_; }
  const std::string& latest() const { return latest_; }

  // The blocks that may hold a match, in order. Nothing if the file is damaged.
  std::optional<std::vector<Span>> find(const Conditions& conditions) const;

 private:
  std::string path_;
  std::string earliest_;
  std::string latest_;
};

}  // namespace exeat::audit
