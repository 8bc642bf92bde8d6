#include "inspect/archive/archive_reader.h"

#include <array>

namespace exeat::inspect {
namespace {

constexpr std::string_view kGzip = "\x1f\x8b\x08";
constexpr size_t kOutputBytes = size_t{32} << 10;

}  // namespace

bool ArchiveReader::feed(std::string_view bytes, bool ends) {
  while (!bytes.empty()) {
    const size_t before = bytes.size();
    if (!(decoder_ ? unpack(bytes) : search(bytes))) return false;
    offset_ += before - bytes.size();
  }
  if (!ends) return true;
  matched_ = 0;
  stream_start_ = offset_;
  return !decoder_ || give_up(Trouble::Kind::kBroken, "the gzip data ends too early");
}

bool ArchiveReader::search(std::string_view& bytes) {
  size_t at = 0;
  for (; at < bytes.size() && matched_ < kGzip.size(); ++at) {
    if (bytes[at] != kGzip[matched_]) matched_ = 0;
    if (bytes[at] == kGzip[matched_]) ++matched_;
  }
  bytes.remove_prefix(at);
  if (matched_ < kGzip.size()) return true;
  matched_ = 0;
  cleared_ = offset_ + at;
  anchored_ = cleared_ == stream_start_ + kGzip.size();
  decoder_ = make_gzip_decoder();
  std::string_view signature = kGzip;
  return unpack(signature);
}

bool ArchiveReader::unpack(std::string_view& bytes) {
  std::array<char, kOutputBytes> output;
  for (bool more = true; more;) {
    const Decoder::Step step = decoder_->decode(bytes, output);
    if (!step.failure.empty()) return give_up(Trouble::Kind::kBroken, step.failure);
    bytes.remove_prefix(step.consumed);
    bill_.decoded += step.produced;
    bill_.work += step.produced;
    if (bill_.is_overdrawn()) {
      return give_up(Trouble::Kind::kOverLimit, "the archive expands too far; send it unpacked");
    }
    if (!contents_.take({output.data(), step.produced}, decoder_->complete())) return false;
    if (decoder_->complete()) decoder_.reset();
    more = decoder_ && (!bytes.empty() || step.produced == output.size());
  }
  return true;
}

bool ArchiveReader::give_up(Trouble::Kind kind, std::string_view cause) {
  decoder_.reset();
  if (!contents_.take({}, /*ends_member=*/true)) return false;
  if (kind == Trouble::Kind::kBroken && !anchored_) return true;
  return contents_.on_trouble({kind, "gzip", cause});
}

}  // namespace exeat::inspect
