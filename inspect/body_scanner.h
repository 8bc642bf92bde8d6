#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "inspect/coded_scanner.h"
#include "inspect/model/event_gate.h"
#include "inspect/scanner.h"
#include "inspect/text_scanner.h"

namespace exeat::inspect {

// These take a Content-Encoding value, which may be empty or a list.
bool is_coded(std::string_view content_encoding);
bool can_decode(std::string_view content_encoding);

// For an HTTP body. What comes out has the length of what went in.
class BodyScanner final : public Scanner {
 public:
  // can_decode(content_encoding) must hold. `events` is for an answer that may be a model's stream.
  BodyScanner(Inspector inspector, Direction direction, std::string_view content_encoding,
              const std::optional<model::Prospect>& events = {});

  Verdict feed(std::string_view bytes, bool last, ByteSink& sink) override;
  void switch_to(Inspector inspector) override;
  size_t footprint() const override;
  std::string_view failure() const override;
  bool has_skipped() const override;
  std::string error_event(const model::StreamError& error) const override;

 private:
  std::optional<TextScanner> plain_;
  std::unique_ptr<model::EventGate> gate_;  // Before `plain_`.
  DecodeBill bill_;
  std::unique_ptr<CodedScanner> coded_;
};

}  // namespace exeat::inspect
