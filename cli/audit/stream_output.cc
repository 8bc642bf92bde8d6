#include "cli/audit/stream_output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/file.h"

namespace exeat::cli {

namespace {

Error cannot_write(std::string_view path, int error) {
  return fail("cannot write {}: {}; check where it goes", path.empty() ? "the output" : path,
              errno_text(error));
}

}  // namespace

StreamOutput::~StreamOutput() {
  if (stream_ != stdout) static_cast<void>(std::fclose(stream_));
}

Result<> StreamOutput::open(const std::string& path) {
  UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  FILE* const stream = file ? fdopen(file.get(), "w") : nullptr;
  if (stream == nullptr) return cannot_write(path, errno);
  file.release();
  stream_ = stream;
  path_ = path;
  return {};
}

Error StreamOutput::failed() {
  error_ = errno;
  return cannot_write(path_, error_);
}

Result<> StreamOutput::write(std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream_) == text.size() ? Result<>() : failed();
}

Result<> StreamOutput::line(std::string_view text) {
  EXEAT_TRY(write(text));
  return write("\n");
}

bool StreamOutput::wait() {
  constexpr int kPauseMs = 100;
  pollfd hangup{.fd = fileno(stream_), .events = 0};
  if (std::fflush(stream_) != 0) failed();
  return error_ == 0 && poll(&hangup, 1, kPauseMs) <= 0;
}

Result<> StreamOutput::finish(const Result<>& worked) {
  if (std::fflush(stream_) != 0) failed();
  if (error_ == EPIPE || (error_ == 0 && worked)) return {};
  if (std::error_code unused; is_regular_file(std::filesystem::symlink_status(path_, unused))) {
    unlink(path_.c_str());
  }
  return error_ != 0 ? cannot_write(path_, error_) : worked;
}

}  // namespace exeat::cli
