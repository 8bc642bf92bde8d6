#pragma once

#include <functional>
#include <thread>

#include "audit/log.h"
#include "base/file.h"

namespace exeat::gateway {

// Writes one worker's records to the log, on a thread that does nothing else, since the worker
// waits for it. The other end of the socket is a RemoteJournal.
class Scribe : Pinned {
 public:
  // `on_nonsense` is called on that thread.
  Scribe(UniqueFd socket, audit::Log& log, std::function<void()> on_nonsense);
  ~Scribe();

 private:
  bool serve();
  Result<> write(const audit::Batch& batch);

  UniqueFd socket_;
  audit::Log& log_;
  bool is_behind_ = false;
  std::jthread thread_;
};

}  // namespace exeat::gateway
