#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "gateway/http/http1_parser.h"

namespace exeat::gateway {

// Collects whole HTTP/1.1 messages from a control socket, in either direction.
class MessageReader {
 public:
  struct Message {
    Http1Head head;
    std::string body;
  };

  MessageReader(Http1Parser::Kind kind, size_t max_body) : parser_(kind), max_body_(max_body) {}

  // Drops from `input` what it uses. Nothing while the message is incomplete.
  Result<std::optional<Message>> read(std::string_view& input);

 private:
  Http1Parser parser_;
  size_t max_body_;
  Message message_;
};

// `first_line` has no line end.
std::string json_message(std::string_view first_line, std::string_view body);

}  // namespace exeat::gateway
