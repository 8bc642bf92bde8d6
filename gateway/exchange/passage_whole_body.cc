// A request's body that is judged in one piece, before any of it is sent.

#include <optional>
#include <string>

#include "gateway/exchange/passage.h"
#include "inspect/body_scanner.h"

namespace exeat::gateway {
namespace {

constexpr uint64_t kMaxWholeBody = uint64_t{1} << 20U;
// For a compressed body that may have to be redacted: as sent, and unpacked.
constexpr uint64_t kMaxPackedBody = uint64_t{16} << 20U;
constexpr size_t kMaxUnpackedBody = size_t{64} << 20U;

std::optional<std::string> unpacked(const RequestHead& head, std::string_view body) {
  Result<Unpacker> unpacker = Unpacker::for_body_of(head);
  if (!unpacker) return std::nullopt;
  Result<std::string> plain = unpacker->unpack_whole(body, kMaxUnpackedBody);
  return plain ? std::optional(std::move(plain).take()) : std::nullopt;
}

}  // namespace

bool Passage::is_judged_whole(const RequestHead& head) const {
  const uint64_t length = head.body.length.value_or(UINT64_MAX);
  return length <= kMaxWholeBody || (length <= kMaxPackedBody && would_unpack(head));
}

bool Passage::would_unpack(const RequestHead& head) const {
  const bool has_fixed_length = resigning_ && resigning_->has_chunks();
  return !has_fixed_length && inspector_.detectors().redacts(inspect::Direction::kRequest) &&
         inspect::is_coded(head.fields.joined("content-encoding"));
}

// Compressed bytes cannot be masked, and agents compress their conversations. So one that is
// blocked as it came gets a second try, unpacked.
Passage::Verdict Passage::pass_whole_request(RequestHead& head, std::string_view body,
                                             inspect::ByteSink& sink) {
  inspect::Findings of_head = trail_.findings;
  Verdict verdict = pass_request(body, true, sink);
  if (verdict) return verdict;
  if (gate_) gate_->overhear(body);
  if (verdict.error().reason != Reason::kSensitiveData || !would_unpack(head) ||
      trail_.finding_with(inspect::Consequence::kRevoke) != nullptr) {
    return verdict;
  }
  const std::optional<std::string> plain = unpacked(head, body);
  if (!plain) return verdict;

  trail_.findings = std::move(of_head);
  head.fields.remove("content-encoding");
  head.body.length = plain->size();
  if (gate_) EXEAT_TRY(gate_->prepare());
  EXEAT_TRY(begin_body(inspect::Direction::kRequest, head.fields, false));
  return pass_request(*plain, true, sink);
}

}  // namespace exeat::gateway
