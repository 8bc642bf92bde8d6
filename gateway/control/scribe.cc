#include "gateway/control/scribe.h"

#include <sys/socket.h>

#include "base/thread.h"
#include "gateway/channel/journal.h"

namespace exeat::gateway {

Scribe::Scribe(UniqueFd socket, audit::Log& log, std::function<void()> on_nonsense)
    : socket_(std::move(socket)),
      log_(log),
      thread_(start_thread("exeat-scribe",
                           [this, on_nonsense = std::move(on_nonsense)](const std::stop_token&) {
                             if (!serve()) on_nonsense();
                           })) {}

Scribe::~Scribe() { shutdown(socket_.get(), SHUT_RDWR); }

bool Scribe::serve() {
  FrameReader reader(socket_.get(), FrameReader::Descriptors::kDrop);
  audit::Batch batch;
  while (const std::optional<std::string_view> frame = reader.next()) {
    batch.clear();
    if (!read_records(*frame, batch)) return false;
    const Result<> written = write(batch);
    send_frame(socket_.get(), written ? std::string_view() : written.error().message);
  }
  shutdown(socket_.get(), SHUT_RDWR);
  return true;
}

// A worker keeps what could not be written, and sends that first the next time.
Result<> Scribe::write(const audit::Batch& batch) {
  if (batch.empty()) return log_.healthy() ? Result<>() : fail("the log cannot be written");
  Result<> written = log_.append_without_waiting(batch);
  if (std::exchange(is_behind_, !written) != is_behind_) log_.note_writer_behind(is_behind_);
  return written;
}

}  // namespace exeat::gateway
