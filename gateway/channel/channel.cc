#include "gateway/channel/channel.h"

#include <sys/socket.h>

#include <array>

#include "base/thread.h"

namespace exeat::gateway {
namespace {

// A frame begins with one of these, or with kFirstKind more than the kind of a question. Then comes
// the question's number, which is 0 if nobody waits for it.
constexpr uint64_t kAnswer = 0;
constexpr uint64_t kNoAnswer = 1;
constexpr uint64_t kFirstKind = 2;

}  // namespace

struct Channel::Mouth {
  void say(uint64_t sort, uint64_t number, const Parcel& parcel) {
    std::array<char, 20> head{};
    Wrapper out(head);
    out.number(sort);
    out.number(number);
    const std::scoped_lock lock(mutex);
    if (!send_frame(socket.get(), {head.data(), out.size()}, parcel.bytes.reveal(),
                    parcel.descriptors)) {
      shutdown(socket.get(), SHUT_RDWR);  // Or somebody would wait for ever.
    }
  }

  UniqueFd socket;
  std::mutex mutex;
};

class Channel::Debt : Pinned {
 public:
  Debt(std::shared_ptr<Mouth> mouth, uint64_t number) : mouth_(std::move(mouth)), number_(number) {}
  ~Debt() { pay(kNoAnswer, {}); }

  void pay(uint64_t sort, const Parcel& parcel) {
    if (number_ != 0) mouth_->say(sort, std::exchange(number_, 0), parcel);
  }

 private:
  std::shared_ptr<Mouth> mouth_;
  uint64_t number_;
};

Channel::Channel(UniqueFd socket, FrameReader::Descriptors descriptors)
    : mouth_(std::make_shared<Mouth>()), reader_(socket.get(), descriptors) {
  mouth_->socket = std::move(socket);
}

void Channel::open(Events events) {
  thread_ =
      start_thread("exeat-channel", std::bind_front(&Channel::listen, this, std::move(events)));
}

void Channel::close() {
  thread_.request_stop();
  shutdown(mouth_->socket.get(), SHUT_RDWR);
  thread_ = {};
}

void Channel::ask(uint64_t kind, const Parcel& question, OnAnswer on_answer) {
  uint64_t number = 0;
  if (on_answer) {
    std::unique_lock lock(mutex_);
    if (has_ended_) {
      lock.unlock();
      on_answer(nullptr);
      return;
    }
    number = ++questions_;
    awaited_[number] = std::move(on_answer);
  }
  mouth_->say(kFirstKind + kind, number, question);
}

void Channel::listen(const Events& events, const std::stop_token& closing) {
  while (const std::optional<std::string_view> bytes = reader_.next()) {
    Opener frame(*bytes, reader_.take_descriptors());
    if (!take(frame, events)) break;
  }
  if (!closing.stop_requested()) events.on_broken();
  std::unique_lock lock(mutex_);
  has_ended_ = true;
  const std::map<uint64_t, OnAnswer> unanswered = std::exchange(awaited_, {});
  lock.unlock();
  for (const auto& [number, on_answer] : unanswered) on_answer(nullptr);
}

bool Channel::take(Opener& frame, const Events& events) {
  const uint64_t sort = frame.number();
  const uint64_t number = frame.number();
  if (frame.has_failed()) return false;
  if (sort >= kFirstKind) {
    return events.on_question(sort - kFirstKind, frame,
                              [debt = std::make_shared<Debt>(mouth_, number)](
                                  const Parcel& parcel) { debt->pay(kAnswer, parcel); });
  }
  std::unique_lock lock(mutex_);
  const auto awaited = awaited_.extract(number);
  lock.unlock();
  return awaited && awaited.mapped()(sort == kAnswer ? &frame : nullptr);
}

}  // namespace exeat::gateway
