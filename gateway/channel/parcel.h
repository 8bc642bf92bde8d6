#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/secret.h"

// The bytes of a message between the key holder and the traffic process. Both are one program, so
// the format has no version: it is only numbers, in groups of 7 bits, and bytes after their count.
namespace exeat::gateway {

class Wrapper {
 public:
  // With no room it only counts, so that a buffer for secrets never has to grow.
  explicit Wrapper(std::span<char> room = {}) : room_(room) {}

  void number(uint64_t value);
  void bytes(std::string_view value);
  // It stays the caller's. May be -1.
  void descriptor(int fd);

  size_t size() const { return size_; }
  const std::vector<int>& descriptors() const { return descriptors_; }

 private:
  std::span<char> room_;
  size_t size_ = 0;
  std::vector<int> descriptors_;
};

// Believes nothing. After a failure it gives only zeros and empty values.
class Opener {
 public:
  explicit Opener(std::string_view bytes, std::vector<UniqueFd> descriptors = {})
      : rest_(bytes), descriptors_(std::move(descriptors)) {}

  uint64_t number(uint64_t most = UINT64_MAX);
  // Of things that each take at least a byte.
  size_t count();
  // Points into what it was made of.
  std::string_view bytes();
  UniqueFd descriptor();

  void refuse();
  bool has_failed() const { return has_failed_; }
  // Whether all was read, and all was well.
  bool is_done() const { return !has_failed_ && rest_.empty(); }

 private:
  std::string_view rest_;
  std::vector<UniqueFd> descriptors_;
  size_t descriptors_taken_ = 0;
  bool has_failed_ = false;
};

struct Parcel {
  Secret bytes;
  // They stay their owner's.
  std::vector<int> descriptors;
};

}  // namespace exeat::gateway
