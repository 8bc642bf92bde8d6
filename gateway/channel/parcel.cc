#include "gateway/channel/parcel.h"

#include <algorithm>

namespace exeat::gateway {
namespace {

constexpr unsigned kGroupBits = 7;
constexpr uint8_t kMoreFollows = 0x80;

}  // namespace

void Wrapper::number(uint64_t value) {
  do {
    const auto group = static_cast<uint8_t>(value % kMoreFollows);
    value >>= kGroupBits;
    if (!room_.empty()) room_[size_] = static_cast<char>(value != 0 ? group | kMoreFollows : group);
    ++size_;
  } while (value != 0);
}

void Wrapper::bytes(std::string_view value) {
  number(value.size());
  if (!room_.empty()) std::ranges::copy(value, room_.subspan(size_, value.size()).begin());
  size_ += value.size();
}

void Wrapper::descriptor(int fd) {
  number(fd >= 0 ? 1 : 0);
  if (fd >= 0) descriptors_.push_back(fd);
}

uint64_t Opener::number(uint64_t most) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += kGroupBits) {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    value |= uint64_t{byte} % kMoreFollows << shift;
    if (byte >= kMoreFollows) continue;
    if (value <= most) return value;
    break;
  }
  refuse();
  return 0;
}

size_t Opener::count() {
  const uint64_t value = number();
  if (value <= rest_.size()) return value;
  refuse();
  return 0;
}

std::string_view Opener::bytes() {
  const size_t size = count();
  const std::string_view value = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return value;
}

// One that the kernel had no room for is empty too.
UniqueFd Opener::descriptor() {
  if (number(1) == 0 || descriptors_taken_ == descriptors_.size()) return {};
  return std::move(descriptors_[descriptors_taken_++]);
}

void Opener::refuse() {
  has_failed_ = true;
  rest_ = {};
}

}  // namespace exeat::gateway
