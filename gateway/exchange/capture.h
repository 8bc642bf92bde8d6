#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/http_message.h"
#include "base/pinned.h"
#include "gateway/exchange/kept_bodies.h"
#include "gateway/identity/sandbox.h"
#include "policy/capture.h"

namespace exeat::gateway {

// Copies of the start of one exchange's bodies, as they left the gateway. Until they are stored
// they are charged to the sandbox, so one that outruns the disk is slowed, and nothing is dropped.
class Capture : Pinned {
 public:
  // Hides what any detector matches. It may be called on any thread.
  using Mask = std::function<std::string(std::string_view)>;

  Capture(std::shared_ptr<const Sandbox> sandbox, std::string id, policy::Capture wanted,
          size_t limit);

  // `part` is kRequest or kResponse, here and below.
  void add(policy::Capture part, std::string_view bytes);
  void note_coding(policy::Capture part, const Fields& fields);
  // All of it has passed.
  void note_end(policy::Capture part);
  // What follows is no body.
  void stop() { wanted_ = policy::Capture::kNone; }

  // False if the sandbox has over `buffer_limit` waiting in the gateway.
  bool charge(uint64_t buffer_limit);

  bool is_empty() const { return request_.bytes + response_.bytes == 0; }
  // Once the exchange is over, and before bodies().
  void mask_with(Mask mask) { mask_ = std::move(mask); }
  // It takes time, so it is not for a loop.
  KeptBodies bodies() const;

 private:
  struct Copy {
    std::string start;
    std::string coding;
    std::string message_coding;
    uint64_t bytes = 0;
    bool has_ended = false;
  };

  std::optional<KeptBody> body_of(const Copy& copy) const;
  Copy& copy_of(policy::Capture part) {
    return part == policy::Capture::kRequest ? request_ : response_;
  }

  std::shared_ptr<const Sandbox> sandbox_;
  std::string id_;
  policy::Capture wanted_;
  size_t limit_;
  Copy request_;
  Copy response_;
  Mask mask_;
  Charge charge_;
};

// Takes captures off a worker's hands. Any thread may call.
class CaptureSink {
 public:
  virtual void keep(std::unique_ptr<Capture> capture) = 0;

 protected:
  ~CaptureSink() = default;
};

}  // namespace exeat::gateway
