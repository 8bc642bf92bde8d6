#include "audit/ship/messages.h"

#include <array>

#include "audit/binary.h"
#include "audit/chain.h"
#include "audit/members.h"
#include "audit/ship/ocsf.h"
#include "audit/ship/severity.h"
#include "base/clock.h"
#include "base/version.h"

namespace exeat::audit {

namespace {

// Writes a message of Protocol Buffers. The numbers of OTLP's fields stand with their names below.
class Message {
 public:
  Message& number(unsigned field, uint64_t value) {
    append_varint(bytes_, field << 3U);
    append_varint(bytes_, value);
    return *this;
  }
  Message& fixed64(unsigned field, uint64_t value) {
    append_varint(bytes_, (field << 3U) | 1U);
    append_fixed(bytes_, value, sizeof value);
    return *this;
  }
  Message& text(unsigned field, std::string_view value) {
    append_varint(bytes_, (field << 3U) | 2U);
    append_varint(bytes_, value.size());
    bytes_ += value;
    return *this;
  }
  Message& message(unsigned field, const Message& value) { return text(field, value.bytes_); }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

constexpr unsigned kStringValue = 1;
constexpr unsigned kIntValue = 3;

Message key_value(std::string_view key, const Message& value) {
  return Message().text(1, key).message(2, value);
}

Message key_value(std::string_view key, std::string_view value) {
  return key_value(key, Message().text(kStringValue, value));
}

Message log_record(std::string_view line, Format format) {
  constexpr unsigned kTime = 1;
  constexpr unsigned kSeverityNumber = 2;
  constexpr unsigned kSeverityText = 3;
  constexpr unsigned kBody = 5;
  constexpr unsigned kAttributes = 6;
  constexpr unsigned kObservedTime = 11;
  constexpr unsigned kEventName = 12;
  constexpr auto kSeverities = std::to_array<std::pair<unsigned, std::string_view>>(
      {{9, "INFO"}, {13, "WARN"}, {17, "ERROR"}});
  constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"id", "exeat.request"},
       {"user", "user.name"},
       {"host", "server.address"},
       {"method", "http.request.method"},
       {"decision", "exeat.decision"},
       {"reason", "exeat.reason"},
       {"credential", "exeat.credential"}});

  const Envelope envelope = read_envelope(line).value_or(Envelope());
  const uint64_t time = parse_time(envelope.time).value_or(WallTime()).time_since_epoch().count() *
                        uint64_t{1'000'000};
  const auto& [severity, severity_text] = kSeverities[static_cast<size_t>(severity_of(line))];
  Message record;
  record.fixed64(kTime, time)
      .fixed64(kObservedTime, time)
      .number(kSeverityNumber, severity)
      .text(kSeverityText, severity_text)
      .text(kEventName, fmt::format("exeat.{}", envelope.type))
      .message(kBody, Message().text(kStringValue, in_format(line, format)))
      .message(kAttributes,
               key_value("log.record.uid", fmt::format("{}-{}", envelope.gateway, envelope.seq)))
      .message(kAttributes, key_value("exeat.seq", Message().number(kIntValue, envelope.seq)));
  const auto add = [&](std::string_view key, std::string_view name) {
    const std::string_view value = stored_at(line, key);
    if (!value.empty()) record.message(kAttributes, key_value(name, from_stored(value)));
  };
  add("sandbox", "exeat.sandbox");
  if (envelope.type != "request" && envelope.type != "result") return record;
  for (const auto& [key, name] : kNames) add(key, name);
  return record;
}

}  // namespace

std::string in_format(std::string_view line, Format format) {
  return format == Format::kOcsf ? as_ocsf(line) : std::string(line);
}

std::string json_lines(std::span<const std::string> lines, Format format) {
  std::string text;
  for (const std::string& line : lines) text.append(in_format(line, format)).push_back('\n');
  return text;
}

std::string syslog_frames(std::span<const std::string> lines, Format format,
                          std::string_view host_name) {
  constexpr int kLogAudit = 13 * 8;
  // Informational, warning and error.
  constexpr std::array kSeverities{6, 4, 3};
  std::string frames;
  for (const std::string& line : lines) {
    const Envelope envelope = read_envelope(line).value_or(Envelope());
    const std::string message =
        fmt::format("<{}>1 {} {} exeat - {} - {}",
                    kLogAudit + kSeverities[static_cast<size_t>(severity_of(line))], envelope.time,
                    host_name, envelope.type, in_format(line, format));
    frames += fmt::format("{} {}", message.size(), message);
  }
  return frames;
}

std::string otlp_request(std::span<const std::string> lines, Format format,
                         std::string_view host_name) {
  constexpr unsigned kResourceLogs = 1;
  constexpr unsigned kResource = 1;
  constexpr unsigned kAttributes = 1;
  constexpr unsigned kScopeLogs = 2;
  constexpr unsigned kScope = 1;
  constexpr unsigned kName = 1;
  constexpr unsigned kLogRecords = 2;

  Message resource;
  resource.message(kAttributes, key_value("service.name", "exeat"))
      .message(kAttributes, key_value("service.version", version()))
      .message(kAttributes, key_value("service.instance.id", stored_at(lines.front(), "gateway")))
      .message(kAttributes, key_value("host.name", host_name));
  Message scope_logs;
  scope_logs.message(kScope, Message().text(kName, "exeat.audit"));
  for (const std::string& line : lines) scope_logs.message(kLogRecords, log_record(line, format));
  return Message()
      .message(kResourceLogs,
               Message().message(kResource, resource).message(kScopeLogs, scope_logs))
      .bytes();
}

// `partial_success` and then `rejected_log_records`, each the first field of its message.
uint64_t otlp_rejections(std::string_view answer) {
  const bool has_count = take_varint(answer) == ((1U << 3U) | 2U) && take_varint(answer) > 0U &&
                         take_varint(answer) == 1U << 3U;
  return has_count ? take_varint(answer).value_or(0) : 0;
}

}  // namespace exeat::audit
