#include "inspect/inspector.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/ascii.h"
#include "base/encoding.h"
#include "inspect/head_scan.h"

namespace exeat::inspect {
namespace {

constexpr auto kAuthenticationFields = std::to_array<std::string_view>(
    {"authorization", "x-api-key", "api-key", "x-goog-api-key", "private-token"});

bool authenticates(const Field& field) {
  return std::ranges::any_of(kAuthenticationFields, [&field](std::string_view name) {
    return equals_ignoring_case(field.name, name);
  });
}

bool is_issuer(const Host& host, const Detector& detector) {
  const std::string_view name = host.text();
  for (std::string_view issuers = detector.issuers; !issuers.empty();) {
    const std::string_view domain = take_until(issuers, ' ');
    if (!name.ends_with(domain)) continue;
    if (name.size() == domain.size() || name[name.size() - domain.size() - 1] == '.') return true;
  }
  return false;
}

// Where `part` stands in `whole`.
Span span_of(std::string_view part, std::string_view whole) {
  return Span{0, part.size()}.shifted(part.data() - whole.data());
}

constexpr bool always(Span /*span*/) { return true; }
constexpr bool never(Span /*span*/) { return false; }

Verdict judge_fields(HeadScan& scan, Fields& fields) {
  if (scan.is_clean()) return Verdict::kPass;
  const Verdict verdict = scan.judge(always);
  if (verdict != Verdict::kPass) return verdict;
  for (const Field field : fields) {
    scan.mask(fields.lines_for_masking(), span_of(field.name, fields.lines()));
    scan.mask(fields.lines_for_masking(), span_of(field.value, fields.lines()));
  }
  return Verdict::kPass;
}

// Policy has judged the path, so a mask must leave its segments as they are.
bool keeps_segments(std::string_view part_of_path) {
  const std::string decoded = percent_decode(part_of_path);
  return decoded.find_first_of("/\\;?") == std::string::npos &&
         decoded.find_first_not_of('.') != std::string::npos;
}

// What the host may be told is its own token, and whatever the sandbox signs in with itself.
struct Exemption {
  bool covers(const Sighting& match) const {
    if (match.detector->kind != Detector::Kind::kShape) return false;
    return own_credentials || is_issuer(host, *match.detector);
  }

  const Host& host;
  bool own_credentials = false;
};

// The older kind of presigned URL names its key so. Outside a URL, these words start a file of real
// keys.
bool names_a_signer(std::string_view target, const Sighting& match) {
  const std::string_view before = target.substr(0, match.span.begin);
  return match.detector->kind == Detector::Kind::kShape &&
         match.detector->name == "aws-access-key" && before.ends_with("AWSAccessKeyId=") &&
         target.find("Signature=") != std::string_view::npos;
}

// Under a wildcard rule the sandbox chooses the labels, and one can hold only 63 characters.
// Empty if they have no room for a value.
std::string joined_labels(std::string_view name) {
  constexpr size_t kShortestWithRoom = 24;
  std::string joined(name.size() < kShortestWithRoom ? "" : name);
  std::erase(joined, '.');
  return joined;
}

Verdict judge_name(const Inspector& inspector, std::string_view text) {
  if (text.empty()) return Verdict::kPass;
  return HeadScan(inspector, text, Direction::kRequest, Part::kTarget, /*is_lower_cased=*/true)
      .judge(never);
}

Verdict judge_authority(const Inspector& inspector, std::string_view authority, const Host& host) {
  // The authority keeps the letter case that tokens need, and the host has the one that is sent.
  const std::string_view respelled =
      authority.starts_with(host.text()) ? std::string_view() : host.text();
  Verdict verdict = judge_name(inspector, authority);
  if (verdict == Verdict::kPass) verdict = judge_name(inspector, respelled);
  return verdict == Verdict::kPass ? judge_name(inspector, joined_labels(authority)) : verdict;
}

Verdict judge_target(const Inspector& inspector, RequestHead& head, const Host& host) {
  HeadScan scan(inspector, head.target, Direction::kRequest, Part::kTarget);
  if (scan.is_clean()) return Verdict::kPass;
  const size_t path_size = head.path().size();
  scan.excuse([&](const Sighting& match) {
    return match.span.begin > path_size &&
           (Exemption{host}.covers(match) || names_a_signer(head.target, match));
  });
  const Verdict verdict = scan.judge(
      [&](Span span) { return span.begin > path_size || keeps_segments(span.of(head.target)); });
  if (verdict == Verdict::kPass) scan.mask(head.target);
  return verdict;
}

// Basic credentials can be too short for the layers to notice, and a mask would garble them.
Verdict judge_basic(const Inspector& inspector, const Field& field, const Exemption& exemption) {
  constexpr std::string_view kScheme = "basic ";
  if (!starts_with_ignoring_case(field.value, kScheme)) return Verdict::kPass;
  const std::optional<std::string> pair = from_base64(trim(field.value.substr(kScheme.size())));
  if (!pair) return Verdict::kPass;
  HeadScan scan(inspector, *pair, Direction::kRequest, Part::kHeader);
  if (authenticates(field)) {
    scan.excuse([&](const Sighting& match) { return exemption.covers(match); });
  }
  return scan.judge(never);
}

Verdict judge_request_fields(const Inspector& inspector, Fields& fields,
                             const Exemption& exemption) {
  HeadScan scan(inspector, fields.lines(), Direction::kRequest, Part::kHeader);
  for (const Field field : fields) {
    const Span value = span_of(field.value, fields.lines());
    const Verdict verdict = judge_basic(inspector, field, exemption);
    if (verdict != Verdict::kPass) return verdict;
    if (scan.is_clean() || !authenticates(field)) continue;
    scan.excuse(
        [&](const Sighting& match) { return value.covers(match.span) && exemption.covers(match); });
  }
  return judge_fields(scan, fields);
}

}  // namespace

Inspector::Inspector(const Detectors& detectors, const SecretSet& secrets, Findings& findings)
    : detectors_(&detectors), secrets_(&secrets), findings_(&findings) {}

Verdict Inspector::request_head(RequestHead& head, const Host& host, bool own_credentials) const {
  Verdict verdict = judge_name(*this, head.method);
  if (verdict == Verdict::kPass) verdict = judge_authority(*this, head.authority, host);
  if (verdict == Verdict::kPass) verdict = judge_target(*this, head, host);
  if (verdict != Verdict::kPass) return verdict;
  return judge_request_fields(*this, head.fields, {host, own_credentials});
}

Verdict Inspector::response_head(ResponseHead& head) {
  HeadScan reason(*this, head.reason, Direction::kResponse, Part::kHeader);
  const Verdict verdict = reason.judge(always);
  if (verdict != Verdict::kPass) return verdict;
  reason.mask(head.reason);
  HeadScan fields(*this, head.fields.lines(), Direction::kResponse, Part::kHeader);
  return judge_fields(fields, head.fields);
}

Verdict Inspector::trailers(Direction direction, Fields& fields) {
  HeadScan scan(*this, fields.lines(), direction, Part::kTrailer);
  return judge_fields(scan, fields);
}

Verdict Inspector::request_text(std::string_view text) {
  return HeadScan(*this, text, Direction::kRequest, Part::kHeader).judge(never);
}

std::string Inspector::for_the_record(std::string_view text, Part part) const {
  std::string masked(text);
  HeadScan(*this, text, std::nullopt, part, /*is_lower_cased=*/true).mask(masked);
  return masked;
}

std::string Inspector::name_for_the_record(std::string_view name) const {
  std::string masked = for_the_record(name);
  const std::string joined = joined_labels(name);
  if (joined.empty()) return masked;
  const std::string hidden = for_the_record(joined);
  for (size_t at = 0, i = 0; at < name.size(); ++at) {
    if (name[at] != '.' && hidden[i++] == kMask) masked[at] = kMask;
  }
  return masked;
}

Inspector Inspector::for_protobuf() const {
  Inspector copy = *this;
  copy.reads_protobuf_ = true;
  return copy;
}

}  // namespace exeat::inspect
