#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "inspect/model/event_splitter.h"

// How the providers' streams are told from other answers, and how each reports an error.
namespace exeat::inspect::model {

enum class Format : uint8_t {
  kUnknown,
  kAnthropic,
  kCompletions,  // OpenAI's, for chat or plain text.
  kResponses,
  kGemini,
  kInteractions,  // Gemini's other API.
};

// What the heads say of an answer that may be a model's stream. Only its events can tell.
struct Prospect {
  Framing framing = Framing::kServerSent;
  // For an error that comes before the first event.
  Format likely = Format::kUnknown;
};

std::optional<Prospect> prospect_of(std::string_view request_path, std::string_view content_type);

struct StreamError {
  uint16_t status = 0;  // As if the answer had not begun.
  std::string_view reason;
  std::string_view message;
};

// Empty for Format::kUnknown. Only Responses numbers its events.
std::string error_event(Format format, const StreamError& error, int64_t sequence_number);
// The same as the next element of Gemini's array, which stays open so that it cannot pass as whole.
std::string error_element(const StreamError& error, bool is_first);

}  // namespace exeat::inspect::model
