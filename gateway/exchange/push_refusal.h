#pragma once

#include <memory>
#include <optional>
#include <string>

#include "gateway/denial.h"
#include "gateway/exchange/unpacker.h"
#include "gateway/http/stream.h"

namespace exeat::gateway {

// Listens to a git push, to be able to refuse it in words that git prints. git shows nothing of a
// 403 to a POST, so the refusal is a 200 that rejects each ref. It comes only when the upload has
// ended, or git would send the rest of its pack as a new request. Nothing is decided here.
class PushRefusal {
 public:
  // Null unless `head` opens a push. It must outlive the result.
  static std::unique_ptr<PushRefusal> for_push(const RequestHead& head);
  PushRefusal(const RequestHead& head, Result<Unpacker> unpacker);

  // The body as the client sends it.
  void hear(std::string_view bytes, bool last);
  // The origin's answer, as the client gets it.
  void note_answer(const ResponseHead& head);
  void note_answer_data() { answer_ = Answer::kBeyondUse; }

  // Whether it will tell the client, in place of the usual denial.
  bool take_over(const Denial& denial, std::string subject, std::string request_id);
  bool is_pending() const { return pending_.has_value(); }
  // Does nothing unless one is pending and the upload has ended.
  void send_if_due(ClientStream& client);

  size_t footprint() const { return push_.footprint() + (unpacker_ ? unpacker_->footprint() : 0); }

 private:
  // Some origins send their head before they have read the pack.
  enum class Answer : uint8_t { kNone, kBlank, kBeyondUse };

  struct Pending {
    Denial denial;
    std::string subject;
    std::string request_id;
  };

  const RequestHead& head_;
  std::optional<Unpacker> unpacker_;  // While there is more to read.
  policy::PushReader push_;
  bool has_ended_ = false;
  Answer answer_ = Answer::kNone;
  std::optional<Pending> pending_;
};

}  // namespace exeat::gateway
