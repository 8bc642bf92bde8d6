#include "inspect/model/formats.h"

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"

namespace exeat::inspect::model {
namespace {

Format format_served_at(std::string_view path) {
  if (path.ends_with("/v1/messages")) return Format::kAnthropic;
  if (path.ends_with("/completions")) return Format::kCompletions;
  if (path.ends_with("/responses")) return Format::kResponses;
  if (path.ends_with(":streamGenerateContent")) return Format::kGemini;
  if (path.ends_with("/interactions")) return Format::kInteractions;
  return Format::kUnknown;
}

struct ErrorNames {
  std::string_view anthropic;
  std::string_view google;
};

ErrorNames names_of(uint16_t status) {
  switch (status) {
    case 400: return {"invalid_request_error", "INVALID_ARGUMENT"};
    case 403: return {"permission_error", "PERMISSION_DENIED"};
    case 429: return {"rate_limit_error", "RESOURCE_EXHAUSTED"};
    case 504: return {"timeout_error", "DEADLINE_EXCEEDED"};
    default: return {"api_error", "UNAVAILABLE"};
  }
}

std::string quoted_message(const StreamError& error) {
  std::string quoted;
  append_json_string(quoted, fmt::format("exeat: {}: {}", error.reason, error.message));
  return quoted;
}

std::string anthropic_error(const StreamError& error) {
  return fmt::format(R"({{"type":"error","error":{{"type":"{}","message":{}}}}})",
                     names_of(error.status).anthropic, quoted_message(error));
}

std::string openai_member(const StreamError& error) {
  return fmt::format(R"("error":{{"message":{0},"type":"{1}","param":null,"code":"{1}"}})",
                     quoted_message(error), error.reason);
}

// The SDKs hand the documented event to their caller like any other, and raise only for `error`.
std::string responses_error(const StreamError& error, int64_t sequence_number) {
  return fmt::format(
      R"({{"type":"error","code":"{}","message":{},"param":null,"sequence_number":{},{}}})",
      error.reason, quoted_message(error), sequence_number, openai_member(error));
}

// Google's Python SDK wants `error` first, and its Node SDK a code from 400 to 599.
std::string google_error(const StreamError& error) {
  return fmt::format(R"({{"error":{{"code":{},"message":{},"status":"{}"}}}})", error.status,
                     quoted_message(error), names_of(error.status).google);
}

std::string interactions_error(const StreamError& error) {
  return fmt::format(R"({{"event_type":"error","error":{{"code":"{}","message":{}}}}})",
                     error.reason, quoted_message(error));
}

}  // namespace

std::optional<Prospect> prospect_of(std::string_view request_path, std::string_view content_type) {
  const std::string_view type = trim(take_until(content_type, ';'));
  const Format likely = format_served_at(request_path);
  if (equals_ignoring_case(type, "text/event-stream")) return {{Framing::kServerSent, likely}};
  if (likely == Format::kGemini && equals_ignoring_case(type, "application/json")) {
    return {{Framing::kJsonArray, likely}};
  }
  return std::nullopt;
}

std::string error_event(Format format, const StreamError& error, int64_t sequence_number) {
  switch (format) {
    case Format::kUnknown: break;
    case Format::kAnthropic:
      return fmt::format("event: error\ndata: {}\n\n", anthropic_error(error));
    case Format::kCompletions: return fmt::format("data: {{{}}}\n\n", openai_member(error));
    case Format::kResponses:
      return fmt::format("event: error\ndata: {}\n\n", responses_error(error, sequence_number));
    case Format::kGemini: return fmt::format("data: {}\r\n\r\n", google_error(error));
    case Format::kInteractions:
      return fmt::format("event: error\ndata: {}\n\n", interactions_error(error));
  }
  return {};
}

std::string error_element(const StreamError& error, bool is_first) {
  return fmt::format("{}{}\n", is_first ? "[" : ",", google_error(error));
}

}  // namespace exeat::inspect::model
