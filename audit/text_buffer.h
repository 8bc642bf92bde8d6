#pragma once

#include <charconv>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

namespace exeat::audit {

// Text built from many short pieces. A record has about sixty, and std::string would make a call
// into the library for each.
class TextBuffer {
 public:
  TextBuffer() = default;
  TextBuffer(const TextBuffer&) = default;
  TextBuffer& operator=(const TextBuffer&) = default;
  TextBuffer(TextBuffer&& other) noexcept { *this = std::move(other); }
  TextBuffer& operator=(TextBuffer&& other) noexcept {
    storage_ = std::move(other.storage_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~TextBuffer() = default;

  // No piece may point into this buffer.
  template <typename... Pieces>
  void add(const Pieces&... pieces) {
    char* next = extend((std::string_view(pieces).size() + ...));
    ((next = put(pieces, next)), ...);
  }

  template <typename Integer>
  void add_number(Integer number) {
    constexpr size_t kLongest = 20;
    char* const start = extend(kLongest);
    size_ -= start + kLongest - std::to_chars(start, start + kLongest, number).ptr;
  }

  // Valid until the buffer next changes.
  std::string_view view() const { return {storage_.data(), size_}; }
  size_t size() const { return size_; }
  // Keeps the memory.
  void clear() { size_ = 0; }

 private:
  // GCC 12 makes a loop over bytes of std::ranges::copy().
  static char* put(std::string_view piece, char* place) {
    return place + piece.copy(place, piece.size());
  }

  char* extend(size_t count) {
    if (storage_.size() - size_ < count) storage_.resize(2 * (size_ + count));
    return storage_.data() + std::exchange(size_, size_ + count);
  }

  std::vector<char> storage_;
  size_t size_ = 0;
};

}  // namespace exeat::audit
