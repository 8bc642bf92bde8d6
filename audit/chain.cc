#include "audit/chain.h"

#include <algorithm>

#include "audit/signature.h"
#include "base/ascii.h"
#include "base/digest.h"

namespace exeat::audit {
namespace {

constexpr std::string_view kBeforeGateway = R"({"v":1,"gateway":")";
constexpr std::string_view kBeforeSeq = R"(","seq":)";
constexpr std::string_view kBeforeTime = R"(,"time":")";
constexpr std::string_view kBeforeType = R"(","type":")";
constexpr std::string_view kBeforePrev = R"(","prev":")";

constexpr std::string_view kHexDigits = "0123456789abcdef";

// Takes `before` off the front of `text`, and then all up to `stop`. Empty if either is absent.
std::string_view take_value(std::string_view& text, std::string_view before, char stop) {
  const size_t end = text.find(stop, before.size());
  if (!text.starts_with(before) || end == std::string_view::npos) return {};
  const std::string_view value = text.substr(before.size(), end - before.size());
  text.remove_prefix(end);
  return value;
}

void begin_line(TextBuffer& out, const Link& last, std::string_view gateway, std::string_view time,
                const Batch::Entry& entry) {
  out.add(kBeforeGateway, gateway, kBeforeSeq);
  out.add_number(last.seq + 1);
  out.add(kBeforeTime, time, kBeforeType, entry.type, kBeforePrev, last.hash.view(), "\"",
          entry.members);
}

Link end_line(TextBuffer& out, size_t start, const Link& last, std::string_view ending) {
  out.add(ending, "\n");
  const std::string_view line = out.view().substr(start, out.size() - start - 1);
  return {.seq = last.seq + 1, .hash = LineHash::of(line)};
}

}  // namespace

LineHash LineHash::of(std::string_view line) {
  const Sha256 digest = sha256(line);
  LineHash hash;
  for (size_t i = 0; i < digest.bytes.size(); ++i) {
    const auto byte = static_cast<unsigned char>(digest.bytes[i]);
    hash.digits_[2 * i] = kHexDigits[byte / 16];
    hash.digits_[(2 * i) + 1] = kHexDigits[byte % 16];
  }
  return hash;
}

std::optional<LineHash> LineHash::parse(std::string_view digits) {
  LineHash hash;
  if (digits.size() != kDigits || digits.find_first_not_of(kHexDigits) != std::string_view::npos) {
    return std::nullopt;
  }
  std::ranges::copy(digits, hash.digits_.begin());
  return hash;
}

Link write_line(TextBuffer& out, const Link& last, std::string_view gateway, std::string_view time,
                const Batch::Entry& entry) {
  const size_t start = out.size();
  begin_line(out, last, gateway, time, entry);
  return end_line(out, start, last, "}");
}

Result<Link> write_signed_line(TextBuffer& out, const Link& last, std::string_view gateway,
                               std::string_view time, const Batch::Entry& entry,
                               const Signer& signer) {
  const size_t start = out.size();
  begin_line(out, last, gateway, time, entry);
  const std::string ending = EXEAT_TRY(signed_ending(out.view().substr(start), signer));
  return end_line(out, start, last, ending);
}

std::optional<Envelope> read_envelope(std::string_view line) {
  if (!line.ends_with('}')) return std::nullopt;
  const Envelope envelope{.gateway = take_value(line, kBeforeGateway, '"'),
                          .seq = parse_decimal(take_value(line, kBeforeSeq, ',')).value_or(0),
                          .time = take_value(line, kBeforeTime, '"'),
                          .type = take_value(line, kBeforeType, '"'),
                          .prev = take_value(line, kBeforePrev, '"')};
  if (envelope.gateway.empty() || envelope.seq == 0 || envelope.time.empty() ||
      envelope.type.empty() || envelope.prev.size() != LineHash::kDigits) {
    return std::nullopt;
  }
  return envelope;
}

std::string_view why_not_a_record(std::string_view line) {
  if (line.empty()) return "is empty";
  if (line.ends_with('\r')) return "ends in CRLF, as if an editor or a transfer had converted it";
  if (line.starts_with("\xEF\xBB\xBF")) return "starts with a byte order mark, as editors add";
  if (parse_decimal(take_value(line, R"({"v":)", ',')).value_or(0) > 1) {
    return "claims the format of a later release";
  }
  return "is not in the form that exeat writes";
}

}  // namespace exeat::audit
