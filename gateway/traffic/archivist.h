#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "gateway/channel/channel.h"
#include "gateway/exchange/capture.h"

namespace exeat::gateway {

// Decodes and masks captured bodies on a thread of its own, and has the key holder store them.
class Archivist final : public CaptureSink, Pinned {
 public:
  explicit Archivist(Channel& channel);
  ~Archivist() { stop(); }

  void keep(std::unique_ptr<Capture> capture) override;
  // Stores what is waiting. Nothing may be kept after it.
  void stop() { thread_ = {}; }

 private:
  void work(const std::stop_token& stopping);
  void store(const Capture& capture, const std::stop_token& stopping);

  Channel& channel_;
  std::mutex mutex_;
  std::condition_variable_any queue_changed_;
  std::deque<std::unique_ptr<Capture>> queue_;
  std::jthread thread_;
};

}  // namespace exeat::gateway
