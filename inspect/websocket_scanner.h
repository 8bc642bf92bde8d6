#pragma once

#include <optional>
#include <string>

#include "base/byte_queue.h"
#include "inspect/scanner.h"
#include "inspect/text_scanner.h"
#include "inspect/websocket_frame.h"

namespace exeat::inspect {

// A longer frame leaves as several, so that it need not be held whole.
constexpr size_t kLongestHeldFrame = size_t{1} << 20U;

// For one direction of a WebSocket. Each message is judged as one text, across its fragments, and
// written out again. Only whole frames reach the sink, so a close frame can follow at any time.
class WebSocketScanner final : public Scanner {
 public:
  WebSocketScanner(Inspector inspector, Direction direction);

  Verdict feed(std::string_view bytes, bool last, ByteSink& sink) override;
  void switch_to(Inspector inspector) override;
  size_t footprint() const override;
  std::string_view failure() const override { return failure_; }

 private:
  Verdict take_head(std::string_view& bytes);
  Verdict begin_frame(const websocket::FrameHead& frame);
  Verdict take_payload(std::string_view& bytes, ByteSink& sink);
  Verdict pass_data(std::string_view payload, bool ends_message, ByteSink& sink);
  Verdict pass_control(std::string_view payload, websocket::Opcode opcode, ByteSink& sink);
  void send(websocket::Opcode opcode, bool is_final, ByteQueue& payload, ByteSink& sink) const;
  Verdict refuse(std::string_view cause);

  Inspector inspector_;
  Direction direction_;
  DecodeBill bill_;  // One for all messages, or each could be a bomb.
  std::string head_;
  std::optional<websocket::FrameHead> frame_;  // Once its head is whole.
  uint64_t received_ = 0;                      // Of its payload.
  ByteQueue payload_;                          // Unmasked, and not yet judged.
  std::optional<TextScanner> message_;         // From a message's first frame to its last.
  websocket::Opcode next_opcode_{};
  std::string_view failure_;
};

}  // namespace exeat::inspect
