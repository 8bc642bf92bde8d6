#include "inspect/archive/git_delta.h"

#include <algorithm>
#include <bit>

namespace exeat::inspect::archive {
namespace {

constexpr size_t kMaxSizeBytes = 9;
// Bytes that are copied, and searched for signatures, in the time it takes to decode and scan one.
constexpr size_t kCopySpeed = 8;
constexpr size_t kInstructionWork = 16;
// Context grows by up to this much to end between words, since half of one can look like a token.
constexpr size_t kMaxWordBytes = 64;

bool is_blank(char c) { return static_cast<uint8_t>(c) <= ' '; }

size_t context_start(std::string_view text, size_t seam) {
  size_t start = seam - std::min(seam, kDeltaContextBytes);
  const size_t least = start - std::min(start, kMaxWordBytes);
  while (start > least && !is_blank(text[start - 1])) --start;
  return start;
}

size_t context_end(std::string_view text, size_t seam) {
  size_t end = std::min(text.size(), seam + kDeltaContextBytes);
  const size_t most = std::min(text.size(), end + kMaxWordBytes);
  while (end < most && !is_blank(text[end])) ++end;
  return end;
}

}  // namespace

GitDelta::Outcome GitDelta::feed(std::string_view bytes, MemberStream& members) {
  std::string news;
  Outcome outcome = Outcome::kSound;
  size_t steps = 0;
  for (; !bytes.empty() && outcome == Outcome::kSound; ++steps) {
    const std::string_view next = bytes.substr(0, std::max<size_t>(insert_left_, 1));
    bytes.remove_prefix(next.size());
    if (insert_left_ > 0) {
      insert(next, news);
    } else {
      field_ += next.front();
      outcome = stage_ == Stage::kInstructions ? read_instruction(news) : read_size(members);
    }
  }
  members.charge(news.size() + (steps * kInstructionWork));
  members.write(news, /*ends_member=*/false);
  return outcome;
}

// Seven bits a byte, lowest first. The top bit says that another follows.
GitDelta::Outcome GitDelta::read_size(MemberStream& members) {
  if ((field_.back() & 0x80) != 0) {
    return field_.size() < kMaxSizeBytes ? Outcome::kSound : Outcome::kCorrupt;
  }
  uint64_t size = 0;
  for (; !field_.empty(); field_.pop_back()) size = (size << 7U) | (field_.back() & 0x7FU);
  if (stage_ == Stage::kBaseSize) {
    stage_ = Stage::kResultSize;
    base_size_ = size;
    return base_ && base_->content().size() != size ? Outcome::kCorrupt : Outcome::kSound;
  }
  stage_ = Stage::kInstructions;
  left_ = size;
  if (base_ && size <= most_) {
    members.charge(size / kCopySpeed);
    result_.emplace(base_->type(), size);
    in_stretch_ = shows_all_ = base_->holds_archive();
  }
  return size > kMaxDeltaResultBytes ? Outcome::kTooLarge : Outcome::kSound;
}

// An insert is its length. A copy has a bit for each byte of its offset and size that follows.
GitDelta::Outcome GitDelta::read_instruction(std::string& news) {
  const auto code = static_cast<uint8_t>(field_.front());
  if (code < 0x80) {
    field_.clear();
    insert_left_ = code;
    return code == 0 || code > left_ ? Outcome::kCorrupt : Outcome::kSound;
  }
  if (std::cmp_less(field_.size(), std::popcount(code))) return Outcome::kSound;
  uint64_t operands = 0;
  for (unsigned byte = 0, next = 1; byte < 7; ++byte) {
    if ((code & (1U << byte)) == 0) continue;
    operands |= uint64_t{static_cast<uint8_t>(field_[next++])} << (8 * byte);
  }
  field_.clear();
  const size_t offset = operands & UINT32_MAX;
  const size_t size = (operands >> 32U) == 0 ? 0x10000 : operands >> 32U;
  if (size > left_ || offset + size > base_size_) return Outcome::kCorrupt;
  copy(offset, size, news);
  return Outcome::kSound;
}

void GitDelta::insert(std::string_view bytes, std::string& news) {
  insert_left_ -= bytes.size();
  left_ -= bytes.size();
  show_before_seam(news);
  news += bytes;
  shown_until_ += bytes.size();
  if (result_) result_->append(bytes);
}

void GitDelta::copy(size_t offset, size_t size, std::string& news) {
  left_ -= size;
  if (!result_) {
    in_stretch_ = false;
    return;
  }
  show_before_seam(news);
  const size_t seam = result_->content().size();
  result_->append(base_->content().substr(offset, size));
  show_until(shows_all_ ? seam + size : context_end(result_->content(), seam), news);
}

// A seam is where two instructions meet, which is now the end of the result.
void GitDelta::show_before_seam(std::string& news) {
  const std::string_view text = result_ ? result_->content() : "";
  if (shown_until_ + kDeltaContextBytes + kMaxWordBytes < text.size()) {
    shown_until_ = context_start(text, text.size());
    in_stretch_ = false;
  }
  if (!std::exchange(in_stretch_, true)) news += '\n';
  if (result_) show_until(text.size(), news);
}

void GitDelta::show_until(size_t end, std::string& news) {
  news += result_->content().substr(shown_until_, end - shown_until_);
  shown_until_ = end;
}

}  // namespace exeat::inspect::archive
