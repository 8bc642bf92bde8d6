#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "audit/chain.h"
#include "base/result.h"

// What the log's folder holds.
namespace exeat::audit {

constexpr mode_t kFileMode = 0600;

constexpr std::string_view kPackedSuffix = ".zst";

// A run of records, in a file that is named after the first.
struct Segment {
  uint64_t first_seq = 0;
  // Ends in kPackedSuffix once it is compressed.
  std::string path;
};

struct Listing {
  // Oldest first. One that is there in both forms is listed as the plain one.
  std::vector<Segment> segments;
  // The paths of other files whose names end in .jsonl or .jsonl.zst.
  std::vector<std::string> strays;
};

Segment segment_at(const std::string& folder, uint64_t first_seq);
// Where the bytes go that a crash left in the place of record `seq`.
std::string torn_path(const std::string& folder, uint64_t seq);
std::string index_path(const std::string& folder, uint64_t first_seq);
// Whether it is there in neither form, as when it has expired since it was listed.
bool is_gone(const Segment& segment);

// A missing folder lists as empty.
Result<Listing> list_folder(const std::string& folder);
Error no_log(const std::string& folder);

// The last record known to be on disk. No later line vouches for that one, so this does.
struct Head {
  std::string gateway;
  Link last;
  // In base64: the key that has signed the file. Empty in a log that has no signatures.
  std::string key;
};

std::string head_path(const std::string& folder);
// Absent if the file is. A signature that does not hold is an error.
Result<std::optional<Head>> read_head(const std::string& folder);
// The file's text, and the record that it names. Empty and none if it is absent.
Result<std::pair<std::string, Link>> head_text(const std::string& folder);
// Also makes the names of new segments durable.
Result<> write_head(const std::string& folder, const Head& head, const Signer* signer);

// The size of the open file, if `path` still names it.
std::optional<uint64_t> size_if_still_at(const std::string& path, int file);

}  // namespace exeat::audit
