#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "policy/body/act.h"

// The request of git's smart HTTP push: gitprotocol-pack(5) and gitprotocol-http(5).
namespace exeat::policy {

// All that comes before the pack. It is room for over 100,000 refs.
constexpr size_t kMaxPushCommandBytes = size_t{16} << 20U;

constexpr std::string_view kFlushPacket = "0000";
constexpr size_t kPacketHeadBytes = 4;
constexpr size_t kMaxPacketBytes = 65520;

// The size of the pkt-line that `bytes` start with, head included; 0 for a flush. Nothing if the
// first four bytes are no such size.
std::optional<size_t> packet_size(std::string_view bytes);

// As git-check-ref-format(1) has it, for a name below refs/.
bool is_full_ref(std::string_view name);

// Reads up to the start of the pack. It takes only what git itself writes, since servers differ on
// the rest. Errors quote nothing.
class PushReader {
 public:
  // Must not be called again after an error, or once is_done().
  Result<> feed(std::string_view bytes, bool last);
  bool is_done() const { return stage_ == Stage::kDone; }

  // What has been read so far. git's probe, a lone flush, has no acts.
  const Acts& acts() const { return acts_; }
  bool asks_for(std::string_view capability) const;
  size_t footprint() const { return read_ + unread_.size(); }

 private:
  enum class Stage : uint8_t {
    kStart,  // Shallow lines, then the first command or a certificate.
    kCommands,
    kCertificateHead,
    kCertificateCommands,
    kSignature,
    kAfterCertificate,
    kOptions,
    kPack,
    kDone,
  };

  Result<> read_flush();
  Result<> read_line(std::string_view line);
  Result<> read_first_line(std::string_view line);
  Result<> read_certificate_line(std::string_view line);
  Result<> read_command(std::string_view line);
  Result<> read_option(std::string_view line);
  Result<> await_pack(bool last);

  Stage stage_ = Stage::kStart;
  std::string unread_;
  size_t read_ = 0;
  std::string capabilities_;
  Acts acts_;
};

}  // namespace exeat::policy
