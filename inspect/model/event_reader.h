#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "inspect/model/formats.h"

namespace exeat::inspect::model {

constexpr size_t kMaxDeltas = 1024;
constexpr size_t kMaxJsonDepth = 256;

// Which of a stream's texts something belongs to.
struct TextId {
  int64_t item = 0;  // The block, choice, output item or candidate.
  int64_t part = 0;  // Within that: the tool call, or a part of the content.
  size_t channel = 0;

  bool operator==(const TextId&) const = default;
};

// The next piece of a text, without its escapes.
struct Delta {
  TextId id;
  std::string_view text;
  // How many strings come before it in the event's data, names included.
  size_t ordinal = 0;
  bool ends_text = false;
};

struct Content {
  Format format = Format::kUnknown;
  std::vector<Delta> deltas;
  // An item of which no text goes on.
  std::optional<int64_t> ended_item;
  std::optional<int64_t> sequence_number;
  // Static text, if it could not all be read. Then only `format` holds.
  std::string_view failure;
};

// Data that is no JSON object, such as [DONE], has no content. The result is shared by the thread,
// so that streams keep no parser, and is valid until the next call.
const Content& read_event(std::string_view data);

}  // namespace exeat::inspect::model
