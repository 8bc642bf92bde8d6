#pragma once

#include <array>
#include <memory>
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

// The SHA-256 of bytes that come in pieces.
class Sha256Stream {
 public:
  Sha256Stream();
  void add(std::string_view bytes);
  // Of all that has been added so far.
  Sha256 digest() const;

 private:
  struct Context;
  std::unique_ptr<Context, void (*)(Context*)> context_;
};

}  // namespace exeat
