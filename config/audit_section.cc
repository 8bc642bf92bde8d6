#include "config/audit_section.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/ascii.h"
#include "base/text.h"
#include "config/sinks.h"

namespace exeat::config {

namespace {

constexpr uint64_t kMinSegmentBytes = uint64_t{4} << 10U;
constexpr uint64_t kMaxBodyLimit = uint64_t{16} << 20U;

// These decide what is destroyed, so a number with no unit is not taken for seconds, nor "6m" for
// six months. `never` leaves `value` empty.
Result<> read_lifetime(const Node& section, std::string_view key, std::optional<Duration>& value) {
  const Node* const node = section.find(key);
  if (node == nullptr) return {};
  const std::string text = to_lower(EXEAT_TRY(node->text()));
  value.reset();
  if (text == "never" || text == "forever") return {};
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string_view unit = trim(std::string_view(text).substr(digits));
  double years = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + digits, years).ptr == text.data() + digits;
  if (is_number && years > 0 && years <= 100 &&
      (unit == "y" || unit == "year" || unit == "years")) {
    // Never less than any run of so many calendar years.
    value = std::chrono::days(std::lround(std::ceil(years * 365.25)));
    return {};
  }
  const Result<Duration> time = parse_duration(text);
  const bool is_retention = key == "retention";
  if (!time || unit.empty() || (is_retention && (unit == "m" || *time == Duration::zero()))) {
    return node->error("'{}' cannot be '{}'; write it like {}", key, printable(text),
                       is_retention ? "90d, 7y or forever (months in days, and minutes as min)"
                                    : "10m, 0s or never");
  }
  value = *time;
  return {};
}

Result<> read_bodies(const Node& section, AuditSettings& settings) {
  EXEAT_TRY(section.check_keys({"limit", "retention"}));
  if (const Node* const limit = section.find("limit")) {
    settings.body_limit = EXEAT_TRY(limit->byte_size(1024, kMaxBodyLimit));
  }
  settings.body_retention = settings.log.retention;
  EXEAT_TRY(read_lifetime(section, "retention", settings.body_retention));
  if (settings.body_retention.value_or(Duration::max()) <=
      settings.log.retention.value_or(Duration::max())) {
    return {};
  }
  return section.find("retention")
      ->error(
          "bodies cannot outlive the records that say whose they are; make this no longer than "
          "'audit.retention'");
}

}  // namespace

Result<AuditSettings> read_audit(const Node& section, std::string_view folder,
                                 const vault::Cookbook& cookbook) {
  EXEAT_TRY(section.check_keys(
      {"sync", "segment_size", "segment_age", "compress_after", "retention", "bodies", "sinks"}));
  AuditSettings settings;
  audit::Settings& log = settings.log;
  settings.sinks = EXEAT_TRY(read_sinks(section.part("sinks"), folder, cookbook));
  if (const Node* const sync = section.find("sync")) {
    log.syncs_always = EXEAT_TRY(sync->choice({"periodic", "always"})) == 1;
  }
  if (const Node* const size = section.find("segment_size")) {
    log.segment_bytes = EXEAT_TRY(size->byte_size(kMinSegmentBytes, audit::kMaxSegmentBytes));
  }
  EXEAT_TRY(section.read("segment_age", log.segment_age));
  // An archive takes a segment in its last form, and should not have to wait for it.
  if (std::ranges::count(settings.sinks, Sink::Type::kArchive, &Sink::type) > 0) {
    log.compress_after = Duration::zero();
  }
  EXEAT_TRY(read_lifetime(section, "compress_after", log.compress_after));
  for (Sink& sink : settings.sinks) {
    sink.waits_for_compression = sink.type == Sink::Type::kArchive && log.compress_after;
  }
  EXEAT_TRY(read_lifetime(section, "retention", log.retention));
  EXEAT_TRY(read_bodies(section.part("bodies"), settings));
  return settings;
}

Result<policy::Capture> read_capture(const Node& owner) {
  const Node* const node = owner.find("capture");
  if (node == nullptr) return policy::Capture::kNone;
  if (const Result<bool> flag = node->flag()) {
    return *flag ? policy::Capture::kBoth : policy::Capture::kNone;
  }
  return static_cast<policy::Capture>(
      EXEAT_TRY(node->choice({"none", "request", "response", "both"})));
}

}  // namespace exeat::config
