#include "inspect/inspector.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "base/ascii.h"
#include "base/encoding.h"
#include "inspect/escapes.h"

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

// Every match in a whole text, as it stands and behind percent-escapes.
Found find_in(const Inspector& inspector, std::string_view text, std::optional<Direction> direction,
              bool lower_cased = false) {
  Found found;
  inspector.secrets().find({text}, lower_cased, found);
  if (direction && inspector.detectors().reach(*direction) == 0) return found;
  inspector.detectors().find({text}, direction, {}, found);
  for (const Escaping escaping : {Escaping::kPercent, Escaping::kForm}) {
    if (text.find(escaping == Escaping::kForm ? '+' : '%') == std::string_view::npos) continue;
    Unescaped unescaped;
    unescaped.assign(text, escaping);
    Found inside;
    inspector.detectors().find({unescaped.text()}, direction, {}, inside);
    for (const Match& match : inside.matches) {
      found.matches.push_back({match.detector, unescaped.source_of(match.span)});
    }
  }
  return found;
}

// Records the findings. Afterwards `found` holds only what is to be masked.
template <typename CanMask>
Verdict judge(Found& found, const Inspector& inspector, Direction direction, Part part,
              CanMask can_mask) {
  const Detectors& detectors = inspector.detectors();
  found.sort();
  Tally tally;
  for (const Match& match : found.matches) {
    Action action = detectors.action(*match.detector, direction).value_or(Action::kBlock);
    if (action == Action::kRedact && !can_mask(match.span)) action = Action::kBlock;
    if (tally.add(*match.detector, match.span) || action == Action::kBlock) {
      add_finding(inspector.findings(), *match.detector, direction, part, action);
    }
    if (action == Action::kBlock) return Verdict::kBlock;
  }
  std::erase_if(found.matches, [&](const Match& match) {
    return detectors.action(*match.detector, direction) == Action::kLog;
  });
  return Verdict::kPass;
}

constexpr bool always(Span /*span*/) { return true; }
constexpr bool never(Span /*span*/) { return false; }

void mask(std::span<char> text, const Found& found, Span within) {
  for (const Match& match : found.matches) {
    const size_t end = std::min(match.span.end, within.end);
    for (size_t i = std::max(match.span.begin, within.begin); i < end; ++i) text[i] = kMask;
  }
}

void mask(std::string& text, const Found& found) { mask(text, found, {0, text.size()}); }

Verdict judge_fields(Found& found, const Inspector& inspector, Direction direction, Part part,
                     Fields& fields) {
  if (found.matches.empty()) return Verdict::kPass;
  if (judge(found, inspector, direction, part, always) == Verdict::kBlock) return Verdict::kBlock;
  for (const Field field : fields) {
    mask(fields.lines_for_masking(), found, span_of(field.name, fields.lines()));
    mask(fields.lines_for_masking(), found, span_of(field.value, fields.lines()));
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
  bool covers(const Match& match) const {
    if (match.detector->kind != Detector::Kind::kShape) return false;
    return own_credentials || is_issuer(host, *match.detector);
  }

  const Host& host;
  bool own_credentials = false;
};

// A presigned URL names the key that signed it, and is served under any name. That id is no secret.
bool names_a_signer(std::string_view target, const Match& match) {
  const std::string_view before = target.substr(0, match.span.begin);
  return match.detector->kind == Detector::Kind::kShape &&
         match.detector->name == "aws-access-key" &&
         (before.ends_with("X-Amz-Credential=") || before.ends_with("AWSAccessKeyId=")) &&
         target.find("Signature=") != std::string_view::npos;
}

Verdict judge_name(const Inspector& inspector, std::string_view text) {
  Found found = find_in(inspector, text, Direction::kRequest, /*lower_cased=*/true);
  return judge(found, inspector, Direction::kRequest, Part::kTarget, never);
}

Verdict judge_target(const Inspector& inspector, RequestHead& head, const Host& host) {
  Found found = find_in(inspector, head.target, Direction::kRequest);
  if (found.matches.empty()) return Verdict::kPass;
  const size_t path_size = head.path().size();
  std::erase_if(found.matches, [&](const Match& match) {
    return match.span.begin > path_size &&
           (Exemption{host}.covers(match) || names_a_signer(head.target, match));
  });
  const Verdict verdict = judge(
      found, inspector, Direction::kRequest, Part::kTarget,
      [&](Span span) { return span.begin > path_size || keeps_segments(span.of(head.target)); });
  if (verdict == Verdict::kPass) mask(head.target, found);
  return verdict;
}

Verdict judge_basic(const Inspector& inspector, const Field& field, const Exemption& exemption) {
  constexpr std::string_view kScheme = "basic ";
  if (!starts_with_ignoring_case(field.value, kScheme)) return Verdict::kPass;
  const std::optional<std::string> pair = from_base64(trim(field.value.substr(kScheme.size())));
  if (!pair) return Verdict::kPass;
  Found found = find_in(inspector, *pair, Direction::kRequest);
  if (authenticates(field)) {
    std::erase_if(found.matches, [&](const Match& match) { return exemption.covers(match); });
  }
  return judge(found, inspector, Direction::kRequest, Part::kHeader, never);
}

Verdict judge_request_fields(const Inspector& inspector, Fields& fields,
                             const Exemption& exemption) {
  Found found = find_in(inspector, fields.lines(), Direction::kRequest);
  for (const Field field : fields) {
    if (judge_basic(inspector, field, exemption) == Verdict::kBlock) return Verdict::kBlock;
    if (found.matches.empty() || !authenticates(field)) continue;
    const Span value = span_of(field.value, fields.lines());
    std::erase_if(found.matches, [&](const Match& match) {
      return value.covers(match.span) && exemption.covers(match);
    });
  }
  return judge_fields(found, inspector, Direction::kRequest, Part::kHeader, fields);
}

}  // namespace

Inspector::Inspector(const Detectors& detectors, const SecretSet& secrets, Findings& findings)
    : detectors_(&detectors), secrets_(&secrets), findings_(&findings) {}

Verdict Inspector::request_head(RequestHead& head, const Host& host, bool own_credentials) const {
  // The authority keeps the letter case that tokens need, and the host has the one that is sent.
  const bool spelled_otherwise = !head.authority.starts_with(host.text());
  if (judge_name(*this, head.method) == Verdict::kBlock ||
      judge_name(*this, head.authority) == Verdict::kBlock ||
      (spelled_otherwise && judge_name(*this, host.text()) == Verdict::kBlock) ||
      judge_target(*this, head, host) == Verdict::kBlock) {
    return Verdict::kBlock;
  }
  return judge_request_fields(*this, head.fields, {host, own_credentials});
}

Verdict Inspector::response_head(ResponseHead& head) {
  Found found = find_in(*this, head.reason, Direction::kResponse);
  if (judge(found, *this, Direction::kResponse, Part::kHeader, always) == Verdict::kBlock) {
    return Verdict::kBlock;
  }
  mask(head.reason, found);
  found = find_in(*this, head.fields.lines(), Direction::kResponse);
  return judge_fields(found, *this, Direction::kResponse, Part::kHeader, head.fields);
}

Verdict Inspector::trailers(Direction direction, Fields& fields) {
  Found found = find_in(*this, fields.lines(), direction);
  return judge_fields(found, *this, direction, Part::kTrailer, fields);
}

Verdict Inspector::request_text(std::string_view text) {
  Found found = find_in(*this, text, Direction::kRequest);
  return judge(found, *this, Direction::kRequest, Part::kHeader, never);
}

std::string Inspector::for_the_record(std::string_view text) const {
  std::string masked(text);
  mask(masked, find_in(*this, text, std::nullopt, /*lower_cased=*/true));
  return masked;
}

}  // namespace exeat::inspect
