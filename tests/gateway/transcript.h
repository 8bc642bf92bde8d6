#pragma once

#include <fmt/core.h>

#include <array>
#include <string>
#include <utility>

#include "gateway/http/codec.h"
#include "gateway/net/wire.h"

// Stand-ins for both neighbours of a codec, which write down what it does.
namespace exeat::gateway {

// Every wire case is replayed in pieces of each of these sizes.
constexpr auto kFragmentSizes = std::to_array<size_t>({1, 2, 3, 7, 16, 61, 1000, SIZE_MAX});

struct TestWire final : Wire {
  void write(std::string_view bytes) override {
    if (state == "open") unsent += bytes;
  }
  void request_flush() override {}
  size_t backlog() const override { return unsent.size(); }
  void set_reading(bool wanted) override { reading = wanted; }
  void end_output() override { output_ended = true; }
  void close() override {
    if (state == "open") state = "closed";
  }
  void abort() override { state = "aborted"; }

  // Ends the turn as a transport would, and gives what left.
  std::string flush(Codec& codec) {
    codec.produce();
    std::string sent = std::exchange(unsent, {});
    codec.on_drained();
    return sent;
  }

  std::string unsent;
  std::string state = "open";
  bool reading = true;
  bool output_ended = false;
};

inline void feed(Codec& codec, std::string_view bytes, size_t fragment = SIZE_MAX) {
  while (!bytes.empty()) {
    // A copy, so that a sanitizer sees any view that is kept too long.
    const std::string piece(bytes.substr(0, fragment));
    codec.on_bytes(piece);
    bytes.remove_prefix(piece.size());
  }
}

inline std::string show(const Fields& fields) {
  std::string shown;
  for (const Field field : fields) shown += fmt::format(" {}={}", field.name, field.value);
  return shown;
}

inline std::string show(const Body& body) {
  return fmt::format("{}{}", body.length ? fmt::format(" length {}", *body.length) : "",
                     body.follows ? " ..." : "");
}

// Events in angle brackets, with body bytes between them as they came.
struct Transcript final : StreamEvents, ClientCodec::Owner, OriginCodec::Owner {
  void on_request(ClientStream& stream, RequestHead head) override {
    text += fmt::format("<{} {}{}{}{}>", head.method, head.authority, head.target,
                        show(head.fields), show(head.body));
    adopt(stream);
  }
  void on_bad_request(ClientStream& stream, const Violation& violation) override {
    on_violation(violation);
    adopt(stream);
  }
  void on_protocol_error(std::string_view /*detail*/) override { text += "<protocol error>"; }
  void on_capacity_change() override {}

  void on_response(ResponseHead& head) override {
    text += fmt::format("<{}{}{}>", head.status, show(head.fields), show(head.body));
  }
  void on_data(std::string_view bytes) override { text += bytes; }
  void on_end(Fields& trailers) override { text += fmt::format("<end{}>", show(trailers)); }
  void on_violation(const Violation& violation) override {
    text += fmt::format("<violation {}>", violation.status);
  }
  void on_drained() override {}
  void on_reset(Reset reset) override {
    constexpr auto kNames = std::to_array<std::string_view>({"broken", "unanswered", "refused"});
    text += fmt::format("<{}>", kNames.at(static_cast<size_t>(reset)));
  }

  void adopt(ClientStream& stream) {
    client = &stream;
    stream.attach(*this);
  }
  std::string take() { return std::exchange(text, {}); }

  std::string text;
  ClientStream* client = nullptr;  // The latest.
};

inline Fields fields_of(std::initializer_list<Field> list) {
  Fields fields;
  for (const Field field : list) fields.add(field.name, field.value);
  return fields;
}

inline RequestHead request_for(std::string_view method, Body body = {}) {
  return {.method = std::string(method), .authority = "a.test", .target = "/", .body = body};
}

}  // namespace exeat::gateway
