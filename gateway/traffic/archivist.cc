#include "gateway/traffic/archivist.h"

#include "base/diagnostics.h"
#include "base/errands.h"
#include "base/thread.h"
#include "gateway/channel/calls.h"

namespace exeat::gateway {

Archivist::Archivist(Channel& channel)
    : channel_(channel),
      thread_(start_thread("exeat-bodies", std::bind_front(&Archivist::work, this))) {}

void Archivist::keep(std::unique_ptr<Capture> capture) {
  const std::scoped_lock lock(mutex_);
  queue_.push_back(std::move(capture));
  queue_changed_.notify_one();
}

void Archivist::work(const std::stop_token& stopping) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (!queue_changed_.wait(lock, stopping, [this] { return !queue_.empty(); })) return;
    const std::unique_ptr<Capture> capture = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    store(*capture, stopping);
  }
}

void Archivist::store(const Capture& capture, const std::stop_token& stopping) {
  const requests::KeepBodies request{capture.bodies()};
  Result<> kept = call(channel_, request);
  // Traffic has stopped too, until there is room.
  while (!kept && pause_for(std::chrono::seconds(1), stopping)) kept = call(channel_, request);
  if (kept) return;
  report(fmt::format("the bodies of request {} are lost: {}", request.bodies.id,
                     kept.error().message));
}

}  // namespace exeat::gateway
