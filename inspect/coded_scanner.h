#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_queue.h"
#include "inspect/byte_sink.h"
#include "inspect/decode_bill.h"
#include "inspect/decoder.h"
#include "inspect/model/deflate_tail.h"
#include "inspect/model/event_gate.h"
#include "inspect/text_scanner.h"

namespace exeat::inspect {

constexpr size_t kMaxCodings = 3;

// The decoders for a Content-Encoding value, outermost first; none if one is unknown.
std::optional<std::vector<MakeDecoder>> decoders_for(std::string_view content_encoding);

// Judges a compressed body. Its bytes leave unchanged, once all that they decode to may leave.
class CodedScanner {
 public:
  // `bill` must outlive it. `events` is as for BodyScanner.
  CodedScanner(Inspector inspector, Direction direction, const std::vector<MakeDecoder>& decoders,
               DecodeBill& bill, const std::optional<model::Prospect>& events = {});

  Verdict feed(std::string_view bytes, bool last, ByteSink& sink);
  void switch_to(Inspector inspector);

  size_t footprint() const;
  std::string_view failure() const { return failure_; }
  // As Scanner's.
  bool has_skipped() const { return gate_ && gate_->has_skipped(); }
  std::string error_event(const model::StreamError& error) const;

 private:
  // The first `input` bytes of a layer decode to its first `output` bytes and nothing more.
  struct Checkpoint {
    size_t input = 0;
    size_t output = 0;
  };

  struct Layer {
    // Turns how much of the output may leave into how much of the input may.
    size_t clear(size_t output);
    void add_checkpoint();

    std::unique_ptr<Decoder> decoder;
    TextScanner coded;
    Checkpoint position;
    std::deque<Checkpoint> checkpoints;
    Checkpoint cleared;
  };

  Verdict push(size_t depth, std::string_view bytes);
  Verdict decode(size_t depth, std::string_view bytes);
  Verdict scan(TextScanner& scanner, std::string_view bytes, bool last);
  Verdict scan_content(std::string_view bytes, bool last);
  Verdict finish();
  Verdict refuse(std::string_view cause);
  size_t cleared();
  void release(std::string_view bytes, size_t count, ByteSink& sink);

  std::vector<Layer> layers_;
  TextScanner content_;
  std::unique_ptr<model::EventGate> gate_;  // Before `content_`.
  std::optional<model::DeflateTail> tail_;
  // What the released bytes decode to, if that ends with a whole event.
  std::optional<size_t> whole_events_ = 0;
  ByteQueue held_;
  size_t released_ = 0;
  DecodeBill& bill_;
  std::string_view failure_;
};

}  // namespace exeat::inspect
