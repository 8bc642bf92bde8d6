#pragma once

#include <array>
#include <string>
#include <string_view>

namespace exeat {

struct Sha256 {
  std::array<char, 32> bytes{};

  std::string_view view() const { return {bytes.data(), bytes.size()}; }
  std::string hex() const;
  bool operator==(const Sha256&) const = default;
};

Sha256 sha256(std::string_view bytes);
Sha256 hmac_sha256(std::string_view key, std::string_view bytes);
// Only to follow the names that git gives its objects. It proves nothing.
std::string sha1(std::string_view bytes);

}  // namespace exeat
