#include "audit/proof/signatures.h"

#include <algorithm>
#include <utility>

#include "audit/members.h"

namespace exeat::audit {

namespace {

using Kind = Fault::Kind;

constexpr size_t kMostPending = 1024;

Signature signature_of(std::string_view line) { return Signature::of(line).value_or(Signature()); }

std::string by_stranger(std::string_view what, std::string_view key) {
  return fmt::format(
      "{} is signed by {}, which is not the given key: it is another home's, or was written anew",
      what, key);
}

}  // namespace

Signatures::Signatures(std::vector<std::string> trusted, Verdict& verdict)
    : trusted_(std::move(trusted)), verdict_(verdict) {
  verdict_.keys_were_given = !trusted_.empty();
}

bool Signatures::accept_key(std::string_view key) {
  if (!trusted_.empty() && std::ranges::count(trusted_, key) == 0) return false;
  if (std::ranges::count(verdict_.keys, key) == 0) verdict_.keys.emplace_back(key);
  return true;
}

std::optional<Fault> Signatures::note(const Envelope& envelope, std::string_view line,
                                      const std::string& file, uint64_t number) {
  const auto here = [&](Kind kind, std::string detail) {
    return Fault{kind, file, number, envelope.seq, std::move(detail)};
  };
  const std::string_view occasion = envelope.type == kCheckpoint ? stored_at(line, "occasion") : "";
  const bool opens = occasion == name_of(Occasion::kOpened);
  if (std::exchange(verdict_.is_closed, occasion == name_of(Occasion::kClosed)) && !opens) {
    return here(Kind::kAdded,
                fmt::format("record {} was added after the log had been closed", envelope.seq));
  }
  const bool is_expiry = envelope.type == "log" && stored_at(line, "action") == "expired";
  if (envelope.type != kCheckpoint && !is_expiry) return std::nullopt;

  const std::optional<Signature> signature = Signature::of(line);
  if (!signature) {
    return here(Kind::kBadSignature, fmt::format("record {} has lost its signature", envelope.seq));
  }
  if (!accept_key(signature->key)) {
    return here(Kind::kBadSignature,
                by_stranger(fmt::format("record {}", envelope.seq), signature->key));
  }
  if (verdict_.first_seq == 1 && verdict_.checkpoints == 0 && envelope.seq > 1 &&
      stored_at(line, "adopts") != "true") {
    return unsigned_end({file, number}, "the checkpoints before this one were removed");
  }
  const bool has_other_key =
      !pending_.empty() && signature_of(pending_.back().line).key != signature->key;
  if (opens || has_other_key || pending_.size() == kMostPending) {
    if (std::optional<Fault> fault = settle()) return fault;
  }
  pending_.push_back({envelope.seq, std::string(line), {file, number}});
  if (!is_expiry) {
    ++verdict_.checkpoints;
    return std::nullopt;
  }
  expired_seq_ = std::max(expired_seq_, number_at(line, "last_seq"));
  // It is believed on its own signature, and on no later one.
  return settle();
}

std::optional<Fault> Signatures::settle() {
  const std::vector<Pending> pending = std::exchange(pending_, {});
  if (pending.empty()) return std::nullopt;
  const bool all_hold = signature_of(pending.back().line).holds();
  for (const Pending& each : pending) {
    if (all_hold || signature_of(each.line).holds()) {
      verdict_.signed_seq = each.seq;
      continue;
    }
    const uint64_t first = std::max(verdict_.signed_seq + 1, verdict_.first_seq);
    return Fault{
        Kind::kBadSignature, each.place.file, each.place.line, first,
        fmt::format("the signature of record {0} does not hold: something among records {1} to {0} "
                    "was changed, dropped, added or reordered, and the links were computed again",
                    each.seq, first)};
  }
  return std::nullopt;
}

Fault Signatures::unsigned_end(const Place& end, std::string_view cause) const {
  const uint64_t first = std::max(verdict_.signed_seq + 1, verdict_.first_seq);
  return {Kind::kUnsigned, end.file, end.line, first,
          fmt::format("no signature vouches for the records from {} on: {}", first, cause)};
}

std::optional<Fault> Signatures::judge_folder(const std::optional<Head>& head,
                                              const std::string& folder, const Place& end) {
  if (head && !head->key.empty()) {
    if (!accept_key(head->key)) {
      return Fault{.kind = Kind::kBadHead,
                   .file = head_path(folder),
                   .detail = by_stranger(head_path(folder), head->key)};
    }
    if (verdict_.signed_seq > 0 || verdict_.records() == 0) return std::nullopt;
    return unsigned_end(end, "the checkpoints were removed");
  }
  if (verdict_.keys.empty()) {
    if (trusted_.empty()) return std::nullopt;
    return unsigned_end(end, "the signatures were removed, or the key is of another log");
  }
  if (head) {
    return Fault{.kind = Kind::kBadHead,
                 .file = head_path(folder),
                 .detail = fmt::format("{} has lost its signature, so the end of the log may have "
                                       "been cut or rewritten; compare it with a backup",
                                       head_path(folder))};
  }
  if (verdict_.signed_seq == verdict_.last.seq) return std::nullopt;
  return unsigned_end(end, "head.json is gone, which no crash does");
}

std::optional<Fault> Signatures::judge_excerpt(const Place& end) const {
  if (verdict_.signed_seq == verdict_.last.seq && verdict_.records() > 0) return std::nullopt;
  return unsigned_end(end, "a bundle or a sealed segment ends in a checkpoint");
}

}  // namespace exeat::audit
