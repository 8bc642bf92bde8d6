#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// Private data, text from outsiders and a way out let an outsider steal the data. Marks say which
// of the first two a sandbox has had.
namespace exeat::policy {

enum class Mark : uint8_t { kPrivate, kUntrusted };

inline constexpr std::array kMarks{Mark::kPrivate, Mark::kUntrusted};

// What happens to a request from a sandbox with both marks, unless its rule is a safe outlet.
enum class Trifecta : uint8_t { kDeny, kAsk, kOff };

// A set that can only grow.
class Marks {
 public:
  constexpr Marks() = default;
  constexpr explicit Marks(Mark mark)
      : bits_(static_cast<uint8_t>(1U << static_cast<unsigned>(mark))) {}

  // Each of `lists` has names in any letter case, with commas or spaces between them.
  static Result<Marks> parse(std::span<const std::string> lists);

  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool has(Mark mark) const { return has_all(Marks(mark)); }
  constexpr bool has_all(Marks other) const { return (other.bits_ & ~bits_) == 0; }
  constexpr bool has_both() const { return has(Mark::kPrivate) && has(Mark::kUntrusted); }
  std::vector<std::string> names() const;

  constexpr Marks& operator|=(Marks other) {
    bits_ |= other.bits_;
    return *this;
  }
  friend constexpr Marks operator|(Marks a, Marks b) { return a |= b; }
  bool operator==(const Marks&) const = default;

 private:
  uint8_t bits_ = 0;
};

// Whether a sandbox with these marks reaches only safe outlets.
constexpr bool confines(Trifecta trifecta, Marks marks) {
  return marks.has_both() && trifecta != Trifecta::kOff;
}

// As a config writes them.
std::string_view name_of(Mark mark);
std::string_view name_of(Trifecta trifecta);

}  // namespace exeat::policy
