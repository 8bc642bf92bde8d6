#include "inspect/archive/member_stream.h"

namespace exeat::inspect::archive {
namespace {

// Input is decoded in slices, so that a large fragment has checkpoints inside it.
constexpr size_t kSliceBytes = size_t{32} << 10;

// What a member and a block cost to set up, in bytes that could be decoded and scanned.
constexpr size_t kMemberWork = 1024;
constexpr size_t kBlockWork = 512;

}  // namespace

MemberStream::Decoded MemberStream::decode(Decoder& decoder, std::string_view input,
                                           Buffer& buffer) {
  const Decoder::Step step = decoder.decode(input.substr(0, kSliceBytes), buffer);
  charge(step.produced + (step.blocks * kBlockWork));
  return {step, {buffer.data(), step.produced}, input.empty() && step.produced == 0};
}

void MemberStream::charge(size_t bytes) {
  bill_.decoded += bytes;
  bill_.work += bytes;
}

void MemberStream::count_member() {
  ++bill_.members;
  bill_.work += kMemberWork;
}

std::optional<std::string_view> MemberStream::overdraft() const {
  if (bill_.is_overdrawn()) return "the archive expands too far; send it unpacked, or in parts";
  if (bill_.has_too_many_members()) {
    return "the archive has too many members for its size; send it in parts";
  }
  return std::nullopt;
}

void MemberStream::write(std::string_view bytes, bool ends_member) {
  if (stopped_ || (bytes.empty() && !(ends_member && in_member_))) return;
  written_ += bytes.size();
  in_member_ = !ends_member;
  stopped_ = !contents_.take(bytes, ends_member);
}

void MemberStream::pause() {
  if (!stopped_ && in_member_) stopped_ = !contents_.pause();
}

void MemberStream::report(Trouble trouble) {
  if (!stopped_) stopped_ = !contents_.on_trouble(trouble);
}

void MemberStream::settle(size_t offset) {
  checkpoints_.add(offset, written_);
  checkpoints_.pass(contents_.cleared());
}

}  // namespace exeat::inspect::archive
