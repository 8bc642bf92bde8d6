#include "inspect/websocket_scanner.h"

#include <utility>

#include "base/random.h"

namespace exeat::inspect {
namespace {

using websocket::FrameHead;
using websocket::Opcode;

struct Collector final : ByteSink {
  void write(std::string_view cleared) override { bytes.append(cleared); }

  ByteQueue bytes;
};

}  // namespace

WebSocketScanner::WebSocketScanner(Inspector inspector, Direction direction)
    : inspector_(inspector), direction_(direction) {}

Verdict WebSocketScanner::feed(std::string_view bytes, bool last, ByteSink& sink) {
  bill_.received += bytes.size();
  bill_.work = 0;
  Verdict verdict = Verdict::kPass;
  while (verdict == Verdict::kPass && !bytes.empty()) {
    if (!frame_) verdict = take_head(bytes);
    if (verdict == Verdict::kPass && frame_) verdict = take_payload(bytes, sink);
  }
  const bool is_cut_off = verdict == Verdict::kPass && last && (frame_ || !head_.empty());
  return is_cut_off ? refuse("the connection ends inside a WebSocket frame") : verdict;
}

Verdict WebSocketScanner::take_head(std::string_view& bytes) {
  while (head_.size() < websocket::head_size(head_)) {
    if (bytes.empty()) return Verdict::kPass;
    head_ += bytes.front();
    bytes.remove_prefix(1);
  }
  const Result<FrameHead, std::string_view> frame = websocket::read_head(std::exchange(head_, {}));
  return frame ? begin_frame(*frame) : refuse(frame.error());
}

Verdict WebSocketScanner::begin_frame(const FrameHead& frame) {
  if (frame.mask.has_value() != (direction_ == Direction::kRequest)) {
    return refuse("a WebSocket client must mask its frames, and a server must not");
  }
  if (!frame.is_control() && message_.has_value() != (frame.opcode == Opcode::kContinuation)) {
    return refuse("the fragments of a WebSocket message are out of order");
  }
  frame_ = frame;
  received_ = 0;
  if (!frame.is_control() && !message_) {
    message_.emplace(inspector_, direction_, TextScanner::Role::kMessage, &bill_);
    next_opcode_ = frame.opcode;
  }
  return Verdict::kPass;
}

Verdict WebSocketScanner::take_payload(std::string_view& bytes, ByteSink& sink) {
  const FrameHead frame = frame_.value();
  const std::string_view piece = bytes.substr(0, frame.length - received_);
  bytes.remove_prefix(piece.size());
  payload_.append(piece);
  if (frame.mask) {
    websocket::apply_mask(payload_.bytes().last(piece.size()), *frame.mask, received_);
  }
  received_ += piece.size();
  const bool ends_frame = received_ == frame.length;
  if (!ends_frame && payload_.size() <= kLongestHeldFrame) return Verdict::kPass;

  if (ends_frame) frame_.reset();
  const ByteQueue payload = std::move(payload_);
  return frame.is_control() ? pass_control(payload.view(), frame.opcode, sink)
                            : pass_data(payload.view(), ends_frame && frame.is_final, sink);
}

Verdict WebSocketScanner::pass_data(std::string_view payload, bool ends_message, ByteSink& sink) {
  Collector cleared;
  const Verdict verdict = message_.value().feed(payload, ends_message, &cleared);
  if (verdict != Verdict::kPass) return verdict;
  if (ends_message) message_.reset();
  send(std::exchange(next_opcode_, Opcode::kContinuation), ends_message, cleared.bytes, sink);
  return Verdict::kPass;
}

Verdict WebSocketScanner::pass_control(std::string_view payload, Opcode opcode, ByteSink& sink) {
  const std::string_view code =
      payload.substr(0, opcode == Opcode::kClose ? websocket::kCloseCodeSize : 0);
  Collector cleared;
  cleared.write(code);
  TextScanner scanner(inspector_, direction_, TextScanner::Role::kMessage, &bill_);
  const Verdict verdict = scanner.feed(payload.substr(code.size()), true, &cleared);
  if (verdict == Verdict::kPass) send(opcode, true, cleared.bytes, sink);
  return verdict;
}

void WebSocketScanner::send(Opcode opcode, bool is_final, ByteQueue& payload,
                            ByteSink& sink) const {
  FrameHead head{.opcode = opcode, .is_final = is_final, .length = payload.size()};
  // With a key of its own, a client would choose the bytes on the wire, which are not scanned.
  if (direction_ == Direction::kRequest) {
    fill_random(head.mask.emplace());
    websocket::apply_mask(payload.bytes(), *head.mask, 0);
  }
  websocket::write_head(head, sink);
  sink.write(payload.view());
}

Verdict WebSocketScanner::refuse(std::string_view cause) {
  failure_ = cause;
  return Verdict::kMalformed;
}

void WebSocketScanner::switch_to(Inspector inspector) {
  inspector_ = inspector;
  if (message_) message_->switch_to(inspector);
}

size_t WebSocketScanner::footprint() const {
  return payload_.size() + (message_ ? message_->footprint() : 0);
}

}  // namespace exeat::inspect
