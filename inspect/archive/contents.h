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
  // Ends a member whose archive was given up. That it is cut short is no fault of its own.
  virtual bool abandon_member() { return take({}, /*ends_member=*/true); }
  // How many of all bytes taken so far may leave.
  virtual size_t cleared() const = 0;
  // False: stop. True: give that archive up and search on.
  virtual bool on_trouble(Trouble trouble) = 0;
};

}  // namespace exeat::inspect::archive
