#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "base/pinned.h"
#include "base/result.h"

namespace exeat::cli {

// Output of any length, for a reader that may leave early, as `head` does.
class StreamOutput : Pinned {
 public:
  ~StreamOutput();

  // In place of standard output. A new file is for its owner alone.
  Result<> open(const std::string& path);

  Result<> write(std::string_view text);
  Result<> line(std::string_view text);
  // Pauses. False once there is no point in writing more.
  bool wait();

  // The outcome of the whole command, given that of the work. After a failure no file is left.
  Result<> finish(const Result<>& worked);

 private:
  Error failed();

  FILE* stream_ = stdout;
  std::string path_;
  int error_ = 0;
};

}  // namespace exeat::cli
