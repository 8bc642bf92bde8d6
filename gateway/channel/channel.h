#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "base/pinned.h"
#include "gateway/channel/frame.h"
#include "gateway/channel/parcel.h"

namespace exeat::gateway {

// One end of the socket between the key holder and the traffic process. Either may ask, from any
// thread. What one side sends, the other gets in that order, on the channel's own thread, which
// must never wait for the other side.
class Channel : Pinned {
 public:
  // It is given null if no answer will come. False means that the bytes make no sense.
  using OnAnswer = std::function<bool(Opener* answer)>;
  // For any thread, at most once. If it goes uncalled, the asker hears that no answer will come.
  using Answer = std::function<void(const Parcel&)>;

  struct Events {
    // False as above.
    std::function<bool(uint64_t kind, Opener& question, Answer answer)> on_question;
    // The other side has gone, or has sent nonsense. It is not called after close().
    std::function<void()> on_broken;
  };

  Channel(UniqueFd socket, FrameReader::Descriptors descriptors);
  ~Channel() { close(); }

  void open(Events events);
  // No event comes after it. Not for the channel's own thread.
  void close();

  // `on_answer` may be empty.
  void ask(uint64_t kind, const Parcel& question, OnAnswer on_answer);

 private:
  // Answers may outlive the channel.
  struct Mouth;
  class Debt;

  void listen(const Events& events, const std::stop_token& closing);
  bool take(Opener& frame, const Events& events);

  std::shared_ptr<Mouth> mouth_;
  FrameReader reader_;
  std::mutex mutex_;
  std::map<uint64_t, OnAnswer> awaited_;
  uint64_t questions_ = 0;
  bool has_ended_ = false;
  std::jthread thread_;
};

}  // namespace exeat::gateway
