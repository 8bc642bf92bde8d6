#include "audit/proof/verify.h"

#include <filesystem>

#include "audit/proof/bundle.h"
#include "audit/proof/walk.h"

namespace exeat::audit {

namespace {

using Kind = Fault::Kind;

Verdict faulty(Kind kind, std::string file, std::string detail) {
  return {.fault = Fault{.kind = kind, .file = std::move(file), .detail = std::move(detail)}};
}

Result<Verdict> verify_folder(const std::string& folder, const Trust& trust, Testimony testimony) {
  // The head is read first: the log can only have grown past it since.
  Result<std::optional<Head>> head = read_head(folder);
  Listing listing = EXEAT_TRY(list_folder(folder));
  if (!head) return faulty(Kind::kBadHead, head_path(folder), head.error().message);
  if (listing.segments.empty()) {
    return faulty(Kind::kNoLog, folder,
                  head->has_value() ? fmt::format("every segment in {} is gone", folder)
                                    : no_log(folder).message);
  }
  Verdict verdict = EXEAT_TRY(Walk({std::move(listing.segments), std::move(head).take(), folder},
                                   trust, std::move(testimony))
                                  .run());
  if (!verdict.fault && !listing.strays.empty()) {
    return faulty(Kind::kAdded, listing.strays.front(),
                  "exeat did not write this file; move it out of the audit folder");
  }
  return verdict;
}

Result<Verdict> verify_file(const std::string& file, const Trust& trust, Testimony testimony) {
  SegmentReader reader = EXEAT_TRY(SegmentReader::open(file));
  const std::string_view first = EXEAT_TRY(reader.next()).value_or("");
  Exhibit exhibit;
  if (const std::optional<Envelope> envelope = read_envelope(first)) {
    exhibit.segments = {{envelope->seq, file}};
  } else if (const std::optional<BundleTitle> title = BundleTitle::parse(first)) {
    exhibit = {.segments = {{title->first_seq, file}}, .head = title->end, .has_title = true};
  } else {
    return faulty(Kind::kNoLog, file,
                  fmt::format("{} is neither a bundle nor a segment: its first line {}", file,
                              why_not_a_record(first)));
  }
  return Walk(std::move(exhibit), trust, std::move(testimony)).run();
}

uint64_t oldest_in(const std::string& folder) {
  const Result<Listing> listing = list_folder(folder);
  return listing && !listing->segments.empty() ? listing->segments.front().first_seq : 0;
}

Result<Verdict> verify_path(const std::string& path, const Trust& trust) {
  // Before the log, which has then reached all that a witness has seen.
  Testimony testimony = EXEAT_TRY(Testimony::read(trust.witness_files));
  testimony.expect(trust.fleet);
  if (std::error_code unused; std::filesystem::is_regular_file(path, unused)) {
    return verify_file(path, trust, testimony);
  }

  const uint64_t oldest = oldest_in(path);
  Result<Verdict> verdict = verify_folder(path, trust, testimony);
  if (verdict && !verdict->fault) return verdict;
  // Past the head we may have read lines of a write that the gateway then took back, and segments
  // may have expired meanwhile. Tampering will still be there on a second reading.
  const bool is_past_the_head =
      verdict && verdict->head_seq && verdict->fault.value().seq > *verdict->head_seq;
  if (is_past_the_head || oldest_in(path) != oldest) return verify_folder(path, trust, testimony);
  return verdict;
}

}  // namespace

Result<Verdict> verify(const std::string& path, const Trust& trust) {
  Verdict verdict = EXEAT_TRY(verify_path(path, trust));
  const bool may_rest_on_a_witness = verdict.fault && (verdict.fault->kind == Kind::kReplaced ||
                                                       verdict.fault->kind == Kind::kCut);
  if (may_rest_on_a_witness) EXEAT_TRY(Testimony::check_signatures(trust.witness_files));
  return verdict;
}

}  // namespace exeat::audit
