#include "policy/body/git_answers.h"

#include <algorithm>

namespace exeat::policy {
namespace {

constexpr char kReportBand = 1;
constexpr char kMessageBand = 2;
// Keeps a line with the longest ref within a packet.
constexpr size_t kMaxMessageBytes = 16384;
// The service line, a flush and a version line come before the first ref.
constexpr int kMaxLeadingPackets = 4;

std::string packet(std::string_view payload) {
  return fmt::format("{:04x}{}", payload.size() + kPacketHeadBytes, payload);
}

std::string in_band(char band, std::string_view bytes) {
  constexpr size_t kRoom = kMaxPacketBytes - kPacketHeadBytes - 1;
  std::string packets;
  for (size_t at = 0; at < bytes.size(); at += kRoom) {
    packets += packet(band + std::string(bytes.substr(at, kRoom)));
  }
  return packets;
}

// `beside_refs` is repeated for each ref, so only the first gets `first`, which may be long.
std::string status_lines(const PushReader& push, std::string_view first,
                         std::string_view beside_refs) {
  // Where some refs were not read, only a failed unpack fails them all.
  std::string lines = packet(fmt::format("unpack {}\n", push.is_done() ? "ok" : beside_refs));
  for (const Act& act : push.acts()) {
    if (act.kind == Act::Kind::kPushOption) continue;
    const bool is_first = &act == &push.acts().front();
    lines += packet(fmt::format("ng {} {}\n", act.name, is_first ? first : beside_refs));
  }
  return lines.append(kFlushPacket);
}

}  // namespace

bool takes_report(const PushReader& push) {
  return push.asks_for("report-status") || push.asks_for("report-status-v2");
}

std::string rejection_report(const PushReader& push, std::string_view reason,
                             std::string_view message) {
  const std::string whole = fmt::format("{}: {}", reason, message.substr(0, kMaxMessageBytes));
  if (!push.asks_for("side-band-64k")) return status_lines(push, whole, reason);
  return (in_band(kMessageBand, whole + '\n') +
          in_band(kReportBand, status_lines(push, reason, reason)))
      .append(kFlushPacket);
}

std::string_view NoThinEditor::feed(std::string_view bytes, bool last) {
  if (is_done_) return bytes;
  start_.append(bytes);
  is_done_ = edit() || last;
  return is_done_ ? start_ : std::string_view();
}

bool NoThinEditor::edit() {
  constexpr std::string_view kNoThin = " no-thin";
  size_t at = 0;
  for (int count = 0; count < kMaxLeadingPackets; ++count) {
    const std::string_view rest = std::string_view(start_).substr(at);
    if (rest.size() < kPacketHeadBytes) return false;
    const std::optional<size_t> size = packet_size(rest);
    if (!size || *size + kNoThin.size() > kMaxPacketBytes) return true;
    if (rest.size() < *size) return false;
    if (rest.substr(0, *size).find('\0') != std::string_view::npos) {
      std::string line(rest.substr(kPacketHeadBytes, *size - kPacketHeadBytes));
      line.insert(line.size() - (line.ends_with('\n') ? 1 : 0), kNoThin);
      start_.replace(at, *size, packet(line));
      return true;
    }
    at += std::max(*size, kPacketHeadBytes);
  }
  return true;
}

}  // namespace exeat::policy
