#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace exeat::inspect::archive {

// Why an archive cannot be seen through.
struct Trouble {
  enum class Kind : uint8_t { kOpaque, kBroken, kOverLimit };

  Kind kind = Kind::kBroken;
  std::string_view name;   // Of the format. Static text, as is `cause`.
  std::string_view cause;  // With the cure.
};

// Takes what the archives hold, as one stream of members.
class Contents {
 public:
  virtual ~Contents() = default;

  // False: stop, the verdict is in.
  virtual bool take(std::string_view bytes, bool ends_member) = 0;
  // The member may be at its end, and its sender may wait for an answer. False: stop.
  virtual bool pause() = 0;
  // How many of all bytes taken so far may leave.
  virtual size_t cleared() const = 0;
  // False: stop. True: give that archive up and search on.
  virtual bool on_trouble(Trouble trouble) = 0;
};

}  // namespace exeat::inspect::archive
