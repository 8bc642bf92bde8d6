#include "base/random.h"

#include <sys/random.h>

#include <array>
#include <cerrno>

#include "base/diagnostics.h"

namespace exeat {
namespace {

constexpr std::string_view kCrockford = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
constexpr size_t kIdDigits = 26;
constexpr size_t kTimeDigits = 10;

// Ids are made for every request, so their randomness is fetched in bulk.
unsigned char pooled_random_byte() {
  thread_local std::array<char, 4096> pool;
  thread_local size_t left = 0;
  if (left == 0) {
    fill_random(pool);
    left = pool.size();
  }
  return static_cast<unsigned char>(pool[--left]);
}

}  // namespace

void fill_random(std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = getrandom(bytes.data(), bytes.size(), 0);
    if (count < 0 && errno != EINTR) die("the kernel gives no random bytes; allow getrandom(2)");
    if (count > 0) bytes = bytes.subspan(count);
  }
}

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  fill_random(bytes);
  return bytes;
}

std::string new_id(WallTime now) {
  std::string id(kIdDigits, '0');
  auto milliseconds = static_cast<uint64_t>(now.time_since_epoch().count());
  for (size_t i = kTimeDigits; i-- > 0; milliseconds /= 32) id[i] = kCrockford[milliseconds % 32];
  for (size_t i = kTimeDigits; i < id.size(); ++i) id[i] = kCrockford[pooled_random_byte() % 32];
  return id;
}

std::optional<WallTime> time_in_id(std::string_view id) {
  if (id.size() != kIdDigits || id.find_first_not_of(kCrockford) != std::string_view::npos) {
    return std::nullopt;
  }
  int64_t milliseconds = 0;
  for (const char digit : id.substr(0, kTimeDigits)) {
    milliseconds = milliseconds * 32 + static_cast<int64_t>(kCrockford.find(digit));
  }
  // No id is from the future, whose times need not even have one width.
  return std::min(WallTime(Duration(milliseconds)), wall_now());
}

}  // namespace exeat
