#include "inspect/body_scanner.h"

namespace exeat::inspect {

bool is_coded(std::string_view content_encoding) {
  const std::optional<std::vector<MakeDecoder>> decoders = decoders_for(content_encoding);
  return !decoders || !decoders->empty();
}

bool can_decode(std::string_view content_encoding) {
  return decoders_for(content_encoding).has_value();
}

BodyScanner::BodyScanner(Inspector inspector, Direction direction,
                         std::string_view content_encoding,
                         const std::optional<model::Prospect>& events) {
  const std::optional<std::vector<MakeDecoder>> decoders = decoders_for(content_encoding);
  if (!decoders) return;
  if (decoders->empty()) {
    constexpr TextScanner::Role kRole = TextScanner::Role::kBody;
    plain_.emplace(inspector, direction, kRole);
    if (events) gate_ = std::make_unique<model::EventGate>(inspector, *events, *plain_, kRole);
  } else {
    coded_ = std::make_unique<CodedScanner>(inspector, direction, *decoders, bill_, events);
  }
}

Verdict BodyScanner::feed(std::string_view bytes, bool last, ByteSink& sink) {
  if (gate_) return gate_->feed(bytes, last, &sink);
  if (plain_) return plain_->feed(bytes, last, &sink);
  bill_.work = 0;
  return coded_ ? coded_->feed(bytes, last, sink) : Verdict::kUninspectable;
}

void BodyScanner::switch_to(Inspector inspector) {
  if (gate_) gate_->switch_to(inspector);
  if (plain_) plain_->switch_to(inspector);
  if (coded_) coded_->switch_to(inspector);
}

size_t BodyScanner::footprint() const {
  if (plain_) return plain_->footprint() + (gate_ ? gate_->footprint() : 0);
  return coded_ ? coded_->footprint() : 0;
}

std::string_view BodyScanner::failure() const {
  if (plain_) return gate_ ? gate_->failure() : "";
  return coded_ ? coded_->failure() : "the content coding is unknown";
}

bool BodyScanner::has_skipped() const {
  return gate_ ? gate_->has_skipped() : coded_ && coded_->has_skipped();
}

std::string BodyScanner::error_event(const model::StreamError& error) const {
  if (coded_) return coded_->error_event(error);
  if (!gate_ || !gate_->is_boundary(plain_->cleared())) return {};
  return gate_->error_event(error, plain_->cleared());
}

}  // namespace exeat::inspect
