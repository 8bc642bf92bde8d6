#include "audit/signature.h"

#include <array>

#include "audit/chain.h"
#include "audit/members.h"
#include "base/encoding.h"

namespace exeat::audit {

namespace {

constexpr std::string_view kBeforeKey = R"(,"key":")";
constexpr std::string_view kBeforeValue = R"(,"sig":")";
constexpr std::string_view kEnd = R"("})";

constexpr size_t in_base64(size_t bytes) { return (bytes + 2) / 3 * 4; }

// Only in the one spelling that we write, or a line could be changed and still hold.
std::string decoded(std::string_view text) {
  const std::string bytes = from_base64(text).value_or("");
  return to_base64(bytes) == text ? bytes : "";
}

}  // namespace

Result<std::string> signed_ending(std::string_view opening, const Signer& signer) {
  const std::string key = fmt::format("{}{}\"", kBeforeKey, to_base64(signer.public_key()));
  const std::string value = EXEAT_TRY(signer.sign(std::string(opening) + key));
  return fmt::format("{}{}{}{}", key, kBeforeValue, to_base64(value), kEnd);
}

std::optional<Signature> Signature::of(std::string_view line) {
  constexpr size_t kKeyPart = kBeforeKey.size() + in_base64(kPublicKeyBytes) + 1;
  constexpr size_t kValuePart = kBeforeValue.size() + in_base64(kSignatureBytes) + kEnd.size();
  if (line.size() < kKeyPart + kValuePart || !line.ends_with(kEnd)) return std::nullopt;
  const std::string_view key = line.substr(line.size() - kValuePart - kKeyPart, kKeyPart);
  const std::string_view value = line.substr(line.size() - kValuePart);
  if (!key.starts_with(kBeforeKey) || !value.starts_with(kBeforeValue)) return std::nullopt;
  return Signature{.key = key.substr(kBeforeKey.size(), in_base64(kPublicKeyBytes)),
                   .value = value.substr(kBeforeValue.size(), in_base64(kSignatureBytes)),
                   .signed_part = line.substr(0, line.size() - kValuePart)};
}

bool Signature::holds() const { return is_signed_by(decoded(key), signed_part, decoded(value)); }

std::string_view name_of(Occasion occasion) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"opened", "interval", "sealed", "closed"});
  return kNames[static_cast<size_t>(occasion)];
}

bool is_checkpoint(std::string_view line, Occasion occasion) {
  return read_envelope(line).value_or(Envelope()).type == kCheckpoint &&
         stored_at(line, "occasion") == name_of(occasion);
}

}  // namespace exeat::audit
