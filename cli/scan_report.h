#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "inspect/survey.h"

namespace exeat::cli {

// What `exeat scan` prints. Results are written as they come, so any number of them fits in memory.
class ScanReport {
 public:
  explicit ScanReport(bool json) : json_(json) {}

  void count_file() { ++files_; }
  void count_bytes(size_t size) { bytes_ += size; }
  Result<> add(std::string_view path, const inspect::Survey::Hit& hit);
  // For something in the file that could not be inspected.
  Result<> add(std::string_view path, const inspect::Finding& unread);
  Result<> add_unreadable(std::string_view path, std::string_view cause);
  // Gives the exit status.
  Result<int> finish() const;

 private:
  struct Entry;

  Result<> write(std::string_view path, const Entry& entry);

  bool json_;
  size_t files_ = 0;
  size_t bytes_ = 0;
  size_t results_ = 0;
  size_t stops_ = 0;
};

}  // namespace exeat::cli
