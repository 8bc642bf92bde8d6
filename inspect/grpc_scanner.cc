#include "inspect/grpc_scanner.h"

#include <algorithm>

namespace exeat::inspect {
namespace {

// A byte of flags, and the length in four.
constexpr size_t kPrefixSize = 5;
constexpr unsigned kCompressed = 0x01;
constexpr unsigned kWebTrailers = 0x80;

}  // namespace

GrpcScanner::GrpcScanner(Inspector inspector, Direction direction,
                         std::string_view message_encoding)
    : inspector_(inspector.for_protobuf()),
      direction_(direction),
      decoders_(decoders_for(message_encoding).value()),
      plain_(inspector_, direction, TextScanner::Role::kBody, &bill_) {}

Verdict GrpcScanner::feed(std::string_view bytes, bool last, ByteSink& sink) {
  bill_.work = 0;
  Verdict verdict = Verdict::kPass;
  while (verdict == Verdict::kPass && !bytes.empty()) {
    verdict = compressed_ ? feed_compressed(bytes, sink) : feed_plain(bytes, sink);
  }
  if (verdict != Verdict::kPass || !last) return verdict;
  return compressed_ ? compressed_->feed({}, true, sink) : plain_.feed({}, true, &sink);
}

// Takes one message at most. Its end settles what is open, so it must count wherever the cuts are.
Verdict GrpcScanner::feed_plain(std::string_view& bytes, ByteSink& sink) {
  size_t size = 0;
  bool at_rest = false;
  while (size < bytes.size() && !at_rest) {
    const uint64_t skipped = std::min<uint64_t>(remaining_, bytes.size() - size);
    remaining_ -= skipped;
    size += skipped;
    if (skipped == 0) read_prefix_byte(bytes[size++]);
    at_rest = compressed_ || (remaining_ == 0 && prefix_size_ == 0);
  }
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  bill_.received += size;
  if (!at_rest) return plain_.feed(taken, false, &sink);
  // If its length lied, the rest of a secret is in what follows.
  const bool more_is_at_hand = !bytes.empty() && !compressed_;
  return more_is_at_hand ? plain_.hold_message_end(taken) : plain_.feed_message_end(taken, sink);
}

void GrpcScanner::read_prefix_byte(uint8_t byte) {
  if (prefix_size_++ == 0) {
    flags_ = byte;
    // This is no gRPC after all, and has no more ends of messages.
    if ((flags_ & ~(kCompressed | kWebTrailers)) != 0) remaining_ = UINT64_MAX;
    return;
  }
  length_ = (length_ << 8U) | byte;
  if (prefix_size_ < kPrefixSize) return;
  prefix_size_ = 0;
  remaining_ = length_;
  if ((flags_ & kCompressed) != 0 && remaining_ > 0 && !decoders_.empty()) {
    compressed_.emplace(inspector_, direction_, decoders_, bill_);
  }
}

Verdict GrpcScanner::feed_compressed(std::string_view& bytes, ByteSink& sink) {
  const std::string_view part = bytes.substr(0, remaining_);
  bytes.remove_prefix(part.size());
  remaining_ -= part.size();
  const Verdict verdict = compressed_.value().feed(part, remaining_ == 0, sink);
  if (verdict == Verdict::kPass && remaining_ == 0) compressed_.reset();
  return verdict;
}

void GrpcScanner::switch_to(Inspector inspector) {
  inspector_ = inspector.for_protobuf();
  plain_.switch_to(inspector_);
  if (compressed_) compressed_->switch_to(inspector_);
}

size_t GrpcScanner::footprint() const {
  return plain_.footprint() + (compressed_ ? compressed_->footprint() : 0);
}

std::string_view GrpcScanner::failure() const { return compressed_ ? compressed_->failure() : ""; }

}  // namespace exeat::inspect
