#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "audit/find/search.h"

namespace exeat::audit {

// Counts requests by some of their members. An allowed one's result adds its bytes.
class Groups {
 public:
  // Past so many, further groups are counted as one, whose keys are all kOthers.
  static constexpr size_t kMostGroups = 100'000;
  static constexpr std::string_view kOthers = "(others)";

  struct Row {
    // A member that is absent is empty.
    std::vector<std::string> keys;
    uint64_t allowed = 0;
    uint64_t denied = 0;
    uint64_t bytes_sent = 0;
    uint64_t bytes_received = 0;
    std::string first;
    std::string last;
  };

  // Each key is a member of a request, or "day" or "hour" in UTC.
  explicit Groups(std::vector<std::string> keys) : keys_(std::move(keys)) {}

  // As people type them, with commas between.
  static Result<std::vector<std::string>> parse_keys(std::string_view typed);

  const std::vector<std::string>& keys() const { return keys_; }

  void add_request(std::string_view time, std::string_view line);
  // It counts only if its request has been added.
  void add_result(std::string_view line);

  // The one with the most requests first.
  std::vector<Row> rows() const;

 private:
  std::vector<std::string> keys_;
  // By their keys as they are stored, each followed by a line end.
  std::map<std::string, Row> rows_;
  std::unordered_map<std::string, Row*> open_;
};

// Of the requests that `query` finds, whatever its `types`.
Result<std::vector<Groups::Row>> group(const Logs& logs, const Query& query,
                                       std::vector<std::string> keys);

}  // namespace exeat::audit
