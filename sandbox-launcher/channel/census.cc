#include "sandbox-launcher/channel/census.h"

#include <array>
#include <utility>

#include "base/ascii.h"
#include "base/file.h"
#include "base/result.h"

namespace exeat::launcher {
namespace {

constexpr uint64_t kPageSize = 4096;
constexpr size_t kMaxText = size_t{1} << 20U;

}  // namespace

Census Census::of(std::span<const pid_t> processes) {
  // proc(5), counted from the state, which follows the name.
  constexpr size_t kThreads = 17;
  constexpr size_t kResidentPages = 21;
  Census census;
  uint64_t most = 0;
  for (const pid_t pid : processes) {
    const std::string text = proc_text(fmt::format("/proc/{}/stat", pid));
    std::string_view rest = trim(std::string_view(text).substr(text.rfind(')') + 1));
    std::array<uint64_t, kResidentPages + 1> fields{};
    for (uint64_t& field : fields) field = parse_decimal(take_until(rest, ' ')).value_or(0);
    census.threads += fields[kThreads];
    census.resident_bytes += fields[kResidentPages] * kPageSize;
    if (fields[kResidentPages] < most) continue;
    most = fields[kResidentPages];
    census.largest = pid;
  }
  return census;
}

uint64_t proportional_bytes(std::span<const pid_t> processes) {
  uint64_t bytes = 0;
  for (const pid_t pid : processes) {
    const std::string text = proc_text(fmt::format("/proc/{}/smaps_rollup", pid));
    const uint64_t kib = number_after("Pss_Anon:", text) + number_after("Pss_Shmem:", text);
    bytes += text.empty() ? Census::of({&pid, 1}).resident_bytes : kib * 1024;
  }
  return bytes;
}

uint64_t number_after(std::string_view key, std::string_view text) {
  const size_t at = text.find(key);
  if (at == std::string_view::npos) return 0;
  text = trim(text.substr(at + key.size()));
  return parse_decimal(text.substr(0, text.find_first_of(" \n"))).value_or(0);
}

std::string proc_text(const std::string& path) {
  Result<std::string> text = read_file(path, kMaxText);
  return text ? std::move(text).take() : "";
}

}  // namespace exeat::launcher
