#include "gateway/exchange/preview.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/digest.h"
#include "gateway/exchange/unpacker.h"

namespace exeat::gateway {
namespace {

constexpr size_t kShownBytes = size_t{64} << 10U;
// So that the cut cannot leave half a secret unrecognised.
constexpr size_t kPreviewMarginBytes = size_t{32} << 10U;
constexpr size_t kMaxUnpackedBytes = size_t{16} << 20U;

// Their values are keys in no shape that a detector need know.
bool holds_a_key(std::string_view name) {
  constexpr auto kParts = std::to_array<std::string_view>(
      {"auth", "cookie", "key", "passw", "secret", "session", "token"});
  const std::string lower = to_lower(name);
  return std::ranges::any_of(
      kParts, [&](std::string_view part) { return lower.find(part) != std::string::npos; });
}

void show_fields(const Fields& fields, std::string_view suffix, const inspect::Inspector& inspector,
                 Petition& petition) {
  for (const auto [name, value] : fields) {
    petition.headers.emplace_back(inspector.for_the_record(name).append(suffix),
                                  holds_a_key(name)
                                      ? fmt::format("({} bytes, not shown)", value.size())
                                      : inspector.for_the_record(value));
  }
}

void show_body(const RequestHead& head, std::string_view body, const inspect::Inspector& inspector,
               Petition& petition) {
  Result<Unpacker> unpacker = Unpacker::for_body_of(head);
  Result<std::string> unpacked = std::string();
  if (!unpacker || unpacker->is_coded()) {
    if (unpacker) unpacked = unpacker->unpack_whole(body, kMaxUnpackedBytes);
    // Packed bytes cannot be masked, and would tell a person nothing.
    petition.body_is_cut = !unpacker || !unpacked;
    body = unpacked ? std::string_view(*unpacked) : "";
  }
  petition.body = inspector.for_the_record(body.substr(0, kShownBytes + kPreviewMarginBytes))
                      .substr(0, kShownBytes);
  petition.body_is_cut = petition.body_is_cut || body.size() > kShownBytes;
}

}  // namespace

Petition petition_for(const RequestHead& head, std::string_view body, const Fields& trailers,
                      const Trail& trail, const inspect::Inspector& inspector) {
  Petition petition{.id = trail.id,
                    .method = trail.method,
                    .host = trail.host,
                    .port = trail.port,
                    .path = trail.path,
                    .credential = std::string(trail.credential),
                    .acts = trail.acts};
  const Scheme scheme = trail.scheme.value_or(Scheme::kHttps);
  const bool is_v6 = trail.host.find(':') != std::string::npos;
  petition.url =
      fmt::format("{}://{}{}{}", scheme_name(scheme), is_v6 ? '[' + trail.host + ']' : trail.host,
                  trail.port == default_port(scheme) ? "" : ':' + std::to_string(trail.port),
                  inspector.for_the_record(head.target));
  show_fields(head.fields, "", inspector, petition);
  show_fields(trailers, " (trailer)", inspector, petition);
  if (!head.upgrade.empty()) {
    petition.headers.emplace_back("Upgrade", inspector.for_the_record(head.upgrade));
  }
  petition.body_bytes = body.size();
  petition.body_sha256 = sha256(body).hex();
  if (!body.empty()) show_body(head, body, inspector, petition);
  return petition;
}

}  // namespace exeat::gateway
