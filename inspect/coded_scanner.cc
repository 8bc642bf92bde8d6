#include "inspect/coded_scanner.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/ascii.h"

namespace exeat::inspect {
namespace {

// Input is decoded in slices, so that a large piece has checkpoints inside it.
constexpr size_t kSliceBytes = size_t{32} << 10;
constexpr size_t kOutputBytes = size_t{32} << 10;

// What making decoders, a step of one and a candidate match cost, in bytes that could be scanned.
constexpr size_t kSetUpWork = 8192;
constexpr size_t kStepWork = 256;
constexpr size_t kCandidateWork = 128;

constexpr auto kCodings = std::to_array<std::pair<std::string_view, MakeDecoder>>({
    {"gzip", make_gzip_decoder},
    {"x-gzip", make_gzip_decoder},
    {"deflate", make_deflate_decoder},
    {"br", make_brotli_decoder},
    {"zstd", make_zstd_decoder},
});

}  // namespace

std::optional<std::vector<MakeDecoder>> decoders_for(std::string_view content_encoding) {
  std::vector<MakeDecoder> decoders;
  while (!content_encoding.empty()) {
    const std::string_view name = trim(take_until(content_encoding, ','));
    if (name.empty() || equals_ignoring_case(name, "identity")) continue;
    const auto* const coding = std::ranges::find_if(
        kCodings, [name](const auto& each) { return equals_ignoring_case(each.first, name); });
    if (coding == kCodings.end() || decoders.size() == kMaxCodings) return std::nullopt;
    decoders.insert(decoders.begin(), coding->second);
  }
  return decoders;
}

CodedScanner::CodedScanner(Inspector inspector, Direction direction,
                           const std::vector<MakeDecoder>& decoders, DecodeBill& bill,
                           const std::optional<model::Prospect>& events)
    : content_(inspector, direction, TextScanner::Role::kDecoded, &bill), bill_(bill) {
  bill_.work += kSetUpWork;
  layers_.reserve(decoders.size());
  for (const MakeDecoder make : decoders) {
    layers_.push_back(
        {make(), TextScanner(inspector, direction, TextScanner::Role::kCoded, &bill)});
  }
  if (!events) return;
  gate_ =
      std::make_unique<model::EventGate>(inspector, *events, content_, TextScanner::Role::kDecoded);
  if (decoders == std::vector<MakeDecoder>{make_gzip_decoder}) tail_.emplace(model::kGzipHeader);
  if (decoders == std::vector<MakeDecoder>{make_deflate_decoder}) tail_.emplace(model::kZlibHeader);
}

Verdict CodedScanner::feed(std::string_view bytes, bool last, ByteSink& sink) {
  Verdict verdict = push(0, bytes);
  if (verdict == Verdict::kPass && last) verdict = finish();
  if (verdict != Verdict::kPass) return verdict;

  const size_t pending = held_.size() + bytes.size();
  const size_t count = last ? pending : cleared() - released_;
  if (pending - count > kMaxHeldCodedBytes + (gate_ ? gate_->held() : 0)) {
    return refuse("over 512 KiB of compressed data decodes to next to nothing");
  }
  release(bytes, count, sink);
  if (tail_ && count > 0) {
    const size_t decoded = layers_.front().cleared.output;
    whole_events_ = gate_->is_boundary(decoded) ? std::optional(decoded) : std::nullopt;
  }
  return Verdict::kPass;
}

std::string CodedScanner::error_event(const model::StreamError& error) const {
  if (!tail_ || !whole_events_) return {};
  return tail_->continue_with(gate_->error_event(error, *whole_events_));
}

void CodedScanner::switch_to(Inspector inspector) {
  if (gate_) gate_->switch_to(inspector);
  content_.switch_to(inspector);
  for (Layer& layer : layers_) layer.coded.switch_to(inspector);
}

size_t CodedScanner::footprint() const {
  size_t total = held_.size() + content_.footprint() + (gate_ ? gate_->footprint() : 0);
  for (const Layer& layer : layers_) {
    total += layer.decoder->footprint() + layer.coded.footprint() +
             (layer.checkpoints.size() * sizeof(Checkpoint));
  }
  return total;
}

Verdict CodedScanner::push(size_t depth, std::string_view bytes) {
  if (depth == layers_.size()) return scan_content(bytes, /*last=*/false);
  Verdict verdict = scan(layers_[depth].coded, bytes, /*last=*/false);
  for (size_t at = 0; at < bytes.size() && verdict == Verdict::kPass; at += kSliceBytes) {
    verdict = decode(depth, bytes.substr(at, kSliceBytes));
  }
  return verdict;
}

Verdict CodedScanner::decode(size_t depth, std::string_view bytes) {
  Layer& layer = layers_[depth];
  std::array<char, kOutputBytes> output;
  for (bool more = true; more;) {
    const Decoder::Step step = layer.decoder->decode(bytes, output);
    if (!step.failure.empty()) return refuse(step.failure);
    bytes.remove_prefix(step.consumed);
    layer.position.input += step.consumed;
    layer.position.output += step.produced;
    if (depth == 0) bill_.received += step.consumed;
    bill_.decoded += step.produced;
    bill_.work += step.produced + kStepWork;
    if (bill_.is_overdrawn()) {
      return refuse("the compressed data expands too far; send it uncompressed");
    }
    const Verdict verdict = push(depth + 1, {output.data(), step.produced});
    if (verdict != Verdict::kPass) return verdict;
    if (step.settled) {
      layer.add_checkpoint();
      cleared();
    }
    more = !bytes.empty() || step.produced == output.size();
  }
  return Verdict::kPass;
}

Verdict CodedScanner::scan(TextScanner& scanner, std::string_view bytes, bool last) {
  const size_t before = scanner.effort();
  const Verdict verdict = scanner.feed(bytes, last, nullptr);
  bill_.work += (scanner.effort() - before) * kCandidateWork;
  return verdict;
}

Verdict CodedScanner::scan_content(std::string_view bytes, bool last) {
  if (!gate_) return scan(content_, bytes, last);
  const size_t before = gate_->effort() + content_.effort();
  const Verdict verdict = gate_->feed(bytes, last, nullptr);
  bill_.work += (gate_->effort() + content_.effort() - before) * kCandidateWork;
  return verdict == Verdict::kUninspectable ? refuse(gate_->failure()) : verdict;
}

Verdict CodedScanner::finish() {
  const Verdict verdict = scan_content({}, /*last=*/true);
  if (verdict != Verdict::kPass) return verdict;
  for (Layer& layer : layers_) {
    const Verdict as_coded = scan(layer.coded, {}, /*last=*/true);
    if (as_coded != Verdict::kPass) return as_coded;
    if (layer.position.input > 0 && !layer.decoder->complete()) {
      return refuse("the compressed data ends too early");
    }
  }
  return Verdict::kPass;
}

Verdict CodedScanner::refuse(std::string_view cause) {
  failure_ = cause;
  return Verdict::kUninspectable;
}

// How much of the body may leave. It also drops the checkpoints that have been passed.
size_t CodedScanner::cleared() {
  size_t count = content_.cleared();
  for (size_t depth = layers_.size(); depth-- > 0;) count = layers_[depth].clear(count);
  return count;
}

void CodedScanner::release(std::string_view bytes, size_t count, ByteSink& sink) {
  released_ += count;
  const size_t old = std::min(count, held_.size());
  for (const std::string_view part : {held_.view().substr(0, old), bytes.substr(0, count - old)}) {
    if (part.empty()) continue;
    sink.write(part);
    if (tail_) tail_->follow(part);
  }
  held_.consume(old);
  held_.append(bytes.substr(count - old));
}

size_t CodedScanner::Layer::clear(size_t output) {
  for (; !checkpoints.empty() && checkpoints.front().output <= output; checkpoints.pop_front()) {
    cleared = checkpoints.front();
  }
  return cleared.input;
}

void CodedScanner::Layer::add_checkpoint() {
  if (!checkpoints.empty() && checkpoints.back().output == position.output) checkpoints.pop_back();
  checkpoints.push_back(position);
}

}  // namespace exeat::inspect
