#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// Where events end, and what part of one is its data. Nothing here knows any provider.
namespace exeat::inspect::model {

enum class Framing : uint8_t {
  kServerSent,
  kJsonArray,  // An event is an element, with the bracket or comma before it.
};

struct Event {
  std::string_view bytes;
  // Each of its bytes stands for the one that is `data_offset` further on in `bytes`.
  std::string_view data;
  size_t data_offset = 0;
};

// Several data lines are gathered in `scratch`, with spaces for all that lies between them.
Event parse_event(Framing framing, std::string_view bytes, std::string& scratch);

// It keeps no bytes. What a client may get by itself between two events, such as a comment that
// keeps the connection alive, counts as an event.
class EventSplitter {
 public:
  explicit EventSplitter(Framing framing) : framing_(framing) {}

  // How many of `bytes` end the current event; npos if it goes on past them.
  size_t find_end(std::string_view bytes);
  Framing framing() const { return framing_; }

 private:
  enum class Place : uint8_t { kBetweenEvents, kInLoneComment, kInLine, kBetweenLines };

  size_t find_blank_line(std::string_view bytes);
  size_t find_closing_bracket(std::string_view bytes);

  Framing framing_;
  Place place_ = Place::kBetweenEvents;
  bool after_cr_ = false;
  bool in_string_ = false;
  bool after_backslash_ = false;
  size_t depth_ = 0;
};

}  // namespace exeat::inspect::model
