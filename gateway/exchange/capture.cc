#include "gateway/exchange/capture.h"

#include <algorithm>

#include "inspect/coded_scanner.h"

namespace exeat::gateway {

namespace {

// So that the cut cannot leave half a secret unrecognised.
constexpr size_t kMarginBytes = size_t{32} << 10U;
// What one costs before it holds anything.
constexpr size_t kCaptureOverhead = size_t{4} << 10U;

// As much as fits `limit`. `is_whole` is cleared unless that is all.
std::string decoded(inspect::Decoder& decoder, std::string_view coded, size_t limit,
                    bool& is_whole) {
  constexpr size_t kFirstBytes = 4096;
  std::string plain;
  size_t size = 0;
  while (size < limit && (!coded.empty() || size == plain.size())) {
    if (size == plain.size()) plain.resize(std::min(limit, kFirstBytes + (2 * size)));
    const inspect::Decoder::Step step = decoder.decode(coded, std::span(plain).subspan(size));
    coded.remove_prefix(step.consumed);
    size += step.produced;
    if (!step.failure.empty() || step.consumed + step.produced == 0) break;
  }
  is_whole = is_whole && coded.empty() && decoder.complete();
  plain.resize(size);
  return plain;
}

// The messages of a gRPC stream, each unpacked and framed again.
std::string unpacked_messages(inspect::MakeDecoder make, std::string_view stream, size_t limit,
                              bool& is_whole) {
  constexpr size_t kPrefixBytes = 5;
  constexpr unsigned kCompressed = 0x01;
  constexpr unsigned kWebTrailers = 0x80;
  std::string plain;
  while (stream.size() >= kPrefixBytes && plain.size() < limit) {
    const auto flags = static_cast<unsigned char>(stream[0]);
    if ((flags & ~(kCompressed | kWebTrailers)) != 0) break;
    size_t size = 0;
    for (const char byte : stream.substr(1, kPrefixBytes - 1)) {
      size = (size << 8U) | static_cast<unsigned char>(byte);
    }
    std::string message(stream.substr(kPrefixBytes, size));
    stream.remove_prefix(kPrefixBytes + message.size());
    if ((flags & kCompressed) != 0) {
      message = decoded(*make(), message, limit - plain.size(), is_whole);
    }
    plain += static_cast<char>(flags & kWebTrailers);
    for (const unsigned shift : {24U, 16U, 8U, 0U}) {
      plain += static_cast<char>(message.size() >> shift);
    }
    plain += message;
  }
  is_whole = is_whole && stream.empty();
  return plain;
}

}  // namespace

Capture::Capture(std::shared_ptr<const Sandbox> sandbox, std::string id, policy::Capture wanted,
                 size_t limit)
    : sandbox_(std::move(sandbox)),
      id_(std::move(id)),
      wanted_(wanted),
      limit_(limit),
      charge_(sandbox_->usage.buffered_bytes) {}

void Capture::add(policy::Capture part, std::string_view bytes) {
  if (!includes(wanted_, part)) return;
  Copy& copy = copy_of(part);
  copy.start += bytes.substr(0, limit_ + kMarginBytes - copy.start.size());
  copy.bytes += bytes.size();
}

void Capture::note_coding(policy::Capture part, const Fields& fields) {
  copy_of(part).coding = fields.joined("content-encoding");
  copy_of(part).message_coding = fields.joined("grpc-encoding");
}

void Capture::note_end(policy::Capture part) { copy_of(part).has_ended = true; }

bool Capture::charge(uint64_t buffer_limit) {
  return charge_.set(kCaptureOverhead + request_.start.size() + response_.start.size(),
                     buffer_limit);
}

KeptBodies Capture::bodies() const {
  return {id_, sandbox_->id, sandbox_->name, sandbox_->user, body_of(request_), body_of(response_)};
}

std::optional<KeptBody> Capture::body_of(const Copy& copy) const {
  if (copy.bytes == 0) return std::nullopt;
  const auto decoders = inspect::decoders_for(copy.coding);
  const auto of_messages = inspect::decoders_for(copy.message_coding);
  // What cannot be read cannot be masked.
  if (!decoders || !of_messages || of_messages->size() > 1) return KeptBody{.bytes = copy.bytes};

  bool is_whole = copy.has_ended && copy.bytes == copy.start.size();
  std::string text = copy.start;
  for (const inspect::MakeDecoder make : *decoders) {
    text = decoded(*make(), text, limit_ + kMarginBytes, is_whole);
  }
  if (!of_messages->empty()) {
    text = unpacked_messages(of_messages->front(), text, limit_ + kMarginBytes, is_whole);
  }
  return KeptBody{mask_(text).substr(0, limit_), copy.bytes, is_whole && text.size() <= limit_};
}

}  // namespace exeat::gateway
