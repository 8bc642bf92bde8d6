#pragma once

#include <optional>
#include <vector>

#include "audit/proof/interruptions.h"
#include "audit/proof/signatures.h"
#include "audit/proof/testimony.h"
#include "audit/proof/verify.h"
#include "audit/segment_reader.h"
#include "base/pinned.h"

namespace exeat::audit {

// The files of a chain, and what says where it begins and ends.
struct Exhibit {
  std::vector<Segment> segments;
  std::optional<Head> head;
  // Empty for an excerpt, which may begin anywhere.
  std::string folder;
  // A bundle's first line is no record.
  bool has_title = false;
};

// One pass over the log, up to the first fault.
class Walk : Pinned {
 public:
  Walk(Exhibit exhibit, const Trust& trust, Testimony testimony);

  Result<Verdict> run() &&;

 private:
  const Segment& segment() const { return exhibit_.segments[opened_ - 1]; }
  uint64_t next_seq() const { return verdict_.last.seq + 1; }
  Place last_place() const { return {exhibit_.segments[last_segment_].path, last_line_}; }
  void blame(Fault::Kind kind, uint64_t line, uint64_t seq, std::string detail);

  Result<> open_next();
  Result<> check_segment();
  void find_start(std::string_view first_line);
  std::optional<Envelope> accept(std::string_view line);
  void check_record(const Envelope& envelope, std::string_view line);
  void check_name_and_end(uint64_t expected_first);
  void check_end();
  void prefer_earlier_fault();
  Result<> explain(std::string_view line);
  Result<std::optional<std::string_view>> next_in_any_segment();

  Exhibit exhibit_;
  Verdict verdict_;
  Signatures signatures_;
  Interruptions interruptions_{verdict_};
  Testimony testimony_;
  size_t opened_ = 0;
  SegmentReader reader_;
  bool has_begun_ = false;
  // Where `verdict_.last` stands.
  size_t last_segment_ = 0;
  uint64_t last_line_ = 0;
};

}  // namespace exeat::audit
