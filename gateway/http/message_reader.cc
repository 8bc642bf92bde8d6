#include "gateway/http/message_reader.h"

#include <utility>

namespace exeat::gateway {

Result<std::optional<MessageReader::Message>> MessageReader::read(std::string_view& input) {
  using Event = Http1Parser::Event;
  while (message_.body.size() <= max_body_) {
    switch (parser_.next(input)) {
      case Event::kNeedsInput: return std::nullopt;
      case Event::kHead: message_.head = parser_.take_head(); break;
      case Event::kData: message_.body += parser_.data(); break;
      case Event::kEnd: parser_.begin_next_message(); return std::exchange(message_, {});
      case Event::kViolation: return fail("not valid HTTP: {}", parser_.violation().detail);
    }
  }
  return fail("the message is over the limit of {} bytes", max_body_);
}

std::string json_message(std::string_view first_line, std::string_view body) {
  return fmt::format("{}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
                     first_line, body.size(), body);
}

}  // namespace exeat::gateway
