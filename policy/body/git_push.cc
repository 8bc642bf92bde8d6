#include "policy/body/git_push.h"

#include <algorithm>
#include <charconv>

#include "base/ascii.h"
#include "base/text.h"

namespace exeat::policy {
namespace {

constexpr size_t kSha1Digits = 40;
constexpr size_t kSha256Digits = 64;
constexpr std::string_view kPackSignature = "PACK";

bool is_object_id(std::string_view text) {
  return (text.size() == kSha1Digits || text.size() == kSha256Digits) &&
         text.find_first_not_of("0123456789abcdef") == kNowhere;
}

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

std::string_view without_line_end(std::string_view line) {
  return line.substr(0, line.size() - (line.ends_with('\n') ? 1 : 0));
}

Error bad_certificate() { return fail("the push certificate is not as git writes one"); }

}  // namespace

std::optional<size_t> packet_size(std::string_view bytes) {
  if (bytes.size() < kPacketHeadBytes) return std::nullopt;
  size_t size = 0;
  const char* const end = bytes.data() + kPacketHeadBytes;
  if (std::from_chars(bytes.begin(), end, size, 16).ptr != end) return std::nullopt;
  // Some servers take an empty line, 0004, for a flush.
  if (size != 0 && (size <= kPacketHeadBytes || size > kMaxPacketBytes)) return std::nullopt;
  return size;
}

bool is_full_ref(std::string_view name) {
  if (!name.starts_with("refs/") || name.ends_with('/') || name.ends_with('.')) return false;
  if (name.find_first_of(" ~^:?*[\\") != kNowhere || name.ends_with(".lock")) return false;
  const auto has = [name](std::string_view piece) { return name.find(piece) != kNowhere; };
  return !has("..") && !has("//") && !has("/.") && !has("@{") && !has(".lock/") &&
         std::ranges::none_of(name, is_control);
}

Result<> PushReader::feed(std::string_view bytes, bool last) {
  unread_.append(bytes);
  std::string_view rest = unread_;
  while (stage_ != Stage::kPack && rest.size() >= kPacketHeadBytes) {
    const std::optional<size_t> size = packet_size(rest);
    if (!size) return fail("the body is not a push in git's smart protocol");
    if (rest.size() < *size) break;
    const size_t taken = std::max(*size, kPacketHeadBytes);
    read_ += taken;
    if (read_ > kMaxPushCommandBytes) {
      return fail("the push's commands are over the limit of {} MiB; push fewer refs at once",
                  kMaxPushCommandBytes >> 20U);
    }
    EXEAT_TRY(*size == 0 ? read_flush()
                         : read_line(rest.substr(0, taken).substr(kPacketHeadBytes)));
    rest.remove_prefix(taken);
  }
  unread_.erase(0, unread_.size() - rest.size());
  if (stage_ == Stage::kPack) return await_pack(last);
  if (last) return fail("the push ends inside its commands");
  return {};
}

bool PushReader::asks_for(std::string_view capability) const {
  for (std::string_view rest = capabilities_; !rest.empty();) {
    if (take_until(rest, ' ') == capability) return true;
  }
  return false;
}

Result<> PushReader::read_flush() {
  if (stage_ >= Stage::kCertificateHead && stage_ <= Stage::kSignature) return bad_certificate();
  stage_ = stage_ != Stage::kOptions && asks_for("push-options") ? Stage::kOptions : Stage::kPack;
  return {};
}

Result<> PushReader::read_line(std::string_view line) {
  switch (stage_) {
    case Stage::kStart: return read_first_line(without_line_end(line));
    case Stage::kCommands: return read_command(without_line_end(line));
    case Stage::kOptions: return read_option(without_line_end(line));
    default: return read_certificate_line(line);
  }
}

Result<> PushReader::read_first_line(std::string_view line) {
  constexpr std::string_view kShallow = "shallow ";
  if (line.starts_with(kShallow) && is_object_id(line.substr(kShallow.size()))) return {};
  const std::string_view command = take_until(line, '\0');
  if (std::ranges::any_of(line, is_control)) return fail("the push's capabilities are malformed");
  capabilities_ = line;
  stage_ = command == "push-cert" ? Stage::kCertificateHead : Stage::kCommands;
  return stage_ == Stage::kCommands ? read_command(command) : Result<>();
}

// git joins the packets, and takes for commands all from the first blank line to the last line that
// opens a signature. So each packet must be one line, and only one may open a signature.
Result<> PushReader::read_certificate_line(std::string_view line) {
  if (!line.ends_with('\n') || stage_ == Stage::kAfterCertificate) return bad_certificate();
  line.remove_suffix(1);
  if (std::ranges::any_of(line, is_control)) return bad_certificate();
  const bool opens_signature = line.starts_with("-----BEGIN ");
  if (opens_signature && stage_ != Stage::kCertificateCommands) return bad_certificate();
  if (line == "push-cert-end") {
    if (stage_ != Stage::kSignature) return bad_certificate();
    stage_ = Stage::kAfterCertificate;
  } else if (opens_signature) {
    stage_ = Stage::kSignature;
  } else if (stage_ == Stage::kCertificateCommands) {
    return read_command(line);
  } else if (is_object_id(line.substr(0, line.find(' '))) && line.find(' ') != kNowhere) {
    return bad_certificate();  // A command, outside their part.
  } else if (stage_ == Stage::kCertificateHead && line.empty()) {
    stage_ = Stage::kCertificateCommands;
  }
  return {};
}

Result<> PushReader::read_command(std::string_view line) {
  const std::string_view old_id = take_until(line, ' ');
  const std::string_view new_id = take_until(line, ' ');
  if (!is_object_id(old_id) || !is_object_id(new_id) || old_id.size() != new_id.size()) {
    return fail("a command of the push is not two object ids and a ref");
  }
  if (line.size() > kMaxActName) return fail("a ref is over the limit of {} bytes", kMaxActName);
  if (!is_full_ref(line)) return fail("the push names a ref that git would not accept");
  const bool deletes = new_id.find_first_not_of('0') == kNowhere;
  acts_.push_back({deletes ? Act::Kind::kDelete : Act::Kind::kUpdate, std::string(line)});
  return {};
}

Result<> PushReader::read_option(std::string_view line) {
  if (line.find_first_of(std::string_view("\0\n", 2)) != kNowhere) {
    return fail("a push option has a line break or a NUL");
  }
  read_ += sizeof(Act);  // Or a flood of one-letter options would take ten times the limit.
  acts_.push_back({Act::Kind::kPushOption, std::string(line)});
  return {};
}

Result<> PushReader::await_pack(bool last) {
  if (!last && unread_.size() < kPackSignature.size()) return {};
  if (!unread_.empty() && (acts_.empty() || !unread_.starts_with(kPackSignature))) {
    return fail("what follows the push's commands is not a pack");
  }
  stage_ = Stage::kDone;
  std::string().swap(unread_);
  return {};
}

}  // namespace exeat::policy
