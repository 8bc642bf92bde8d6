#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "audit/chain.h"

namespace exeat::audit {

struct Place {
  std::string file;
  uint64_t line = 0;
};

// The first place where the log is not as it was written.
struct Fault {
  enum class Kind : uint8_t {
    kChanged,
    kDropped,
    kAdded,
    kReordered,
    kMissingSegment,
    kCut,
    kBadHead,
    kNoLog,
    kBadSignature,
    kUnsigned,
    kReplaced,
    kUnwitnessed,
    kMissingGateway,
  };

  Kind kind = Kind::kChanged;
  std::string file;
  // From 1; 0 when the fault is the file's as a whole.
  uint64_t line = 0;
  // The record that belongs there; 0 when there is none.
  uint64_t seq = 0;
  std::string detail;
};

std::string_view fault_name(Fault::Kind kind);

// A start that did not follow a clean stop.
struct Restart {
  enum class Cause : uint8_t { kCrash, kSigningBegan, kHeadMissing };

  Cause cause = Cause::kCrash;
  uint64_t seq = 0;
  std::string time;
  // So many records before it had no checkpoint until then, and were signed as they were found.
  uint64_t unsigned_records = 0;
  uint64_t torn_bytes = 0;
};

std::string_view name_of(Restart::Cause cause);

// A request that was allowed, and has no `result`.
struct Unfinished {
  uint64_t seq = 0;
  std::string id;
};

struct Verdict {
  static constexpr size_t kMostListed = 1000;

  uint64_t records() const { return last.seq + 1 - first_seq; }

  std::optional<Fault> fault;
  std::string gateway;
  uint64_t segments = 0;
  // Above 1 if older records have expired, and for a bundle or a single segment.
  uint64_t first_seq = 1;
  // The last record that was read and found in order.
  Link last;
  std::string first_time;
  std::string last_time;
  // The record that the head file vouches for. Without one, a cut end would not show.
  std::optional<uint64_t> head_seq;
  // Bytes after the last line end: a write in progress, or one that a crash cut short.
  uint64_t unfinished_bytes = 0;
  bool is_excerpt = false;

  // Those that have signed, in base64; and whether they were known to us beforehand.
  std::vector<std::string> keys;
  bool keys_were_given = false;
  uint64_t checkpoints = 0;
  // The last checkpoint. A head file shows only how far the log had come.
  uint64_t signed_seq = 0;
  // Whether it ends with the checkpoint of a clean stop.
  bool is_closed = false;
  // The last record that a witness vouches for, if one was given.
  std::optional<uint64_t> witnessed_seq;

  // Each list holds the first kMostListed.
  std::vector<Restart> restarts;
  uint64_t restart_count = 0;
  std::vector<Unfinished> unfinished;
  uint64_t unfinished_count = 0;
};

// For a person. The second gives what was found, and then a line for each thing to know of it.
std::string describe(const Fault& fault);
std::vector<std::string> describe_sound(const Verdict& verdict);

}  // namespace exeat::audit
