#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audit/find/search.h"

namespace exeat::audit {

// A table of a report. Its cells are plain text, in which anything may stand.
struct Section {
  std::string title;
  std::string about;
  std::vector<std::string> columns;
  // How many of them, at the end, hold figures.
  size_t figures = 0;
  std::vector<std::vector<std::string>> rows;
  // Rows that there was no room for.
  uint64_t left_out = 0;
};

// What happened in a period, in bounded memory.
struct Summary {
  static constexpr size_t kMostRows = 500;

  static Result<Summary> of(const std::string& folder, Query query);

  uint64_t records = 0;
  uint64_t allowed = 0;
  uint64_t denied = 0;
  // Requests of which some part was not inspected, or with a finding.
  uint64_t uninspected = 0;
  uint64_t with_findings = 0;
  std::string first_time;
  std::string last_time;
  std::vector<Section> sections;
};

}  // namespace exeat::audit
