#pragma once

#include <cstdint>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

// What every fuzz target is made of. tests/fuzz/seeds/ writes their inputs.
namespace exeat::fuzz {

// Made up. It must never come out.
constexpr std::string_view kKey = "vk_7Qm/Zp+4Lr8~Tn2Wc=Yb6Hd0Js5Fg9Ax3Ue";

// Some bytes that each choose something, and then what is parsed.
class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  // Below `count`, and 0 once the input is used up.
  size_t choose(size_t count);
  bool flag() { return choose(2) == 1; }
  // How many bytes are to come at a time.
  size_t fragment() { return 1 + choose(256); }

  std::string_view rest() const { return rest_; }
  // The rest, cut at each "\n#>".
  std::vector<Input> parts() const;

 private:
  std::string_view rest_;
};

using Target = void (*)(Input);

void audit_files(Input input);
void bodies(Input input);
void client_hello(Input input);
void config_file(Input input);
void decoders(Input input);
void dns(Input input);
void dns_replies(Input input);
void git_packs(Input input);
void guest_channel(Input input);
void http1(Input input);
void http2(Input input);
void jwt(Input input);
void key_holder_channel(Input input);
void proxy_header(Input input);
void rules(Input input);
void socks(Input input);
void websocket(Input input);
void whole_exchange(Input input);

// Ends the run unless it holds.
void require(bool holds, std::string_view detail = {},
             const std::source_location& where = std::source_location::current());

// For setting up.
template <typename T>
T must(Result<T>&& result, const std::source_location& where = std::source_location::current()) {
  if (!result) require(false, result.error().message, where);
  if constexpr (!std::is_void_v<T>) return std::move(result).take();
}

template <typename T>
T must(std::optional<T> value,
       const std::source_location& where = std::source_location::current()) {
  return must(value ? Result<T>(std::move(*value)) : fail("there is none"), where);
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Each piece is in a block of its own, so that a sanitizer sees a read past it, or a view that is
// kept. It stops when `take` gives false.
template <typename Take>
void in_pieces(std::string_view bytes, size_t size, const Take& take) {
  while (!bytes.empty()) {
    const std::string_view next = bytes.substr(0, size);
    const std::vector<char> piece(next.begin(), next.end());
    bytes.remove_prefix(next.size());
    if (!take(std::string_view(piece.data(), piece.size()))) return;
  }
}

// In a folder that the process has to itself.
std::string scratch_path(std::string_view name);
std::string scratch_file(std::string_view name, std::string_view bytes);

}  // namespace exeat::fuzz
