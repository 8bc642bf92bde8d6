#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/byte_queue.h"
#include "inspect/model/reassembly.h"

namespace exeat::inspect::model {

// Well above an image in base64.
constexpr size_t kMaxEventBytes = size_t{64} << 20;
// A model's event shows its format this early. Of any other, no more is kept.
constexpr size_t kProbeBytes = size_t{64} << 10;

// Stands before the scanner of an answer's raw bytes. Once an event has shown the stream to be a
// model's, it lets only whole events through, each after its deltas have been judged. Until then it
// delays nothing.
class EventGate : Pinned {
 public:
  // `raw` has this `role`, and must outlive the gate.
  EventGate(Inspector inspector, const Prospect& prospect, TextScanner& raw,
            TextScanner::Role role);

  // As TextScanner::feed().
  Verdict feed(std::string_view bytes, bool last, ByteSink* sink);
  void switch_to(Inspector inspector) { texts_.switch_to(inspector); }

  // Whether a client that has this many bytes has the latest whole event, and no more.
  bool is_boundary(size_t offset) const { return offset == boundary_; }
  // What may follow a boundary. Empty if this is no model's stream.
  std::string error_event(const StreamError& error, size_t offset) const;

  // As Scanner's.
  std::string_view failure() const { return failure_; }
  bool has_skipped() const { return has_skipped_; }
  size_t footprint() const { return partial_.size() + texts_.footprint(); }
  // The bytes of the unfinished event.
  size_t held() const { return partial_.size(); }
  // As TextScanner's, without that of `raw`.
  size_t effort() const { return effort_ + texts_.effort(); }

 private:
  Verdict take_part(std::string_view bytes, bool ends_event);
  Verdict take_event(std::string_view bytes);
  Verdict judge(const Event& event, std::string& masked);
  Verdict check_size();
  Verdict recognize(Format format);
  Verdict cannot_inspect(std::string_view cause);
  Verdict forward(std::string_view bytes, bool ends_event);
  Verdict flush();
  bool is_model() const { return format_ != Format::kUnknown; }

  TextScanner& raw_;
  EventSplitter splitter_;
  Reassembly texts_;
  Format format_ = Format::kUnknown;
  // As `format_`, once there has been an event with data.
  Format likely_;
  int64_t sequence_number_ = -1;

  // The start of an event, of which the first `forwarded_` bytes have gone on.
  ByteQueue partial_;
  size_t forwarded_ = 0;
  // The rest of this event goes on unread.
  bool is_skipping_ = false;
  bool skipped_unknown_event_ = false;
  bool has_skipped_ = false;

  // These two only during feed(). Whole events that are neighbours go on together.
  std::string_view ready_;
  ByteSink* sink_ = nullptr;

  // Offsets in what `raw_` has been given.
  size_t sent_ = 0;
  size_t boundary_ = 0;
  size_t effort_ = 0;
  std::string_view failure_;
};

}  // namespace exeat::inspect::model
