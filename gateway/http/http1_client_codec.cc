#include "gateway/http/http1_client_codec.h"

#include "gateway/http/hop.h"

namespace exeat::gateway {

namespace {

constexpr std::string_view kConnectedHead = "HTTP/1.1 200 Connection established\r\n\r\n";

}  // namespace

Http1ClientCodec::Http1ClientCodec(Wire& wire, Owner& owner) : wire_(wire), owner_(owner) {}

void Http1ClientCodec::on_bytes(std::string_view bytes) {
  if (unread_.empty()) parse(bytes);
  if (state_ == State::kClosed) return;
  unread_.append(bytes);
  update_reading();
}

void Http1ClientCodec::on_eof() {
  input_ended_ = true;
  wire_.request_flush();
}

void Http1ClientCodec::produce() {
  if (!unread_.empty()) {
    std::string_view input = unread_.view();
    parse(input);
    unread_.consume(unread_.size() - input.size());
    update_reading();
  }
  if (!input_ended_ || !wants_input()) return;
  if (current_.switched) return end_request();
  if (state_ == State::kServing) return wire_.abort();
  close();
}

void Http1ClientCodec::on_drained() {
  if (current_.events != nullptr) {
    current_.events->on_drained();
  } else if (wants_input() && (!unread_.empty() || input_ended_)) {
    wire_.request_flush();
  }
}

void Http1ClientCodec::on_disconnect() {
  state_ = State::kClosed;
  if (auto* const events = std::exchange(current_.events, nullptr)) {
    events->on_reset(Reset::kBroken);
  }
}

void Http1ClientCodec::shut_down() {
  current_.keep_alive = false;
  if (state_ == State::kBetweenRequests) close();
}

bool Http1ClientCodec::is_reading_head() const {
  return state_ == State::kBetweenRequests && parser_.is_inside_message();
}

void Http1ClientCodec::step_aside() {
  wire_.write(kConnectedHead);
  current_ = {};
  state_ = State::kAside;
  update_reading();
}

bool Http1ClientCodec::wants_input() const {
  if (state_ == State::kServing) return current_.receiving;
  // A client that pipelines and never reads must not pile up answers.
  return state_ == State::kBetweenRequests && wire_.backlog() < kBacklogLimit;
}

void Http1ClientCodec::parse(std::string_view& input) {
  while (wants_input()) {
    if (current_.switched) {
      if (!input.empty()) current_.events->on_data(std::exchange(input, {}));
      return;
    }
    switch (parser_.next(input)) {
      case Http1Parser::Event::kNeedsInput: return;
      case Http1Parser::Event::kHead: begin_request(); break;
      case Http1Parser::Event::kData: current_.events->on_data(parser_.data()); break;
      case Http1Parser::Event::kEnd: end_request(); break;
      case Http1Parser::Event::kViolation: return refuse(parser_.violation());
    }
  }
}

void Http1ClientCodec::begin_request() {
  Http1Head raw = parser_.take_head();
  Current next{.is_head = raw.method == "HEAD",
               .is_connect = raw.method == "CONNECT",
               .is_http10 = raw.is_http10,
               .keep_alive = raw.keep_alive};
  Result<RequestHead, Violation> head = read_request(std::move(raw));
  if (!head) return refuse(head.error());
  next.receiving = head->body.follows;
  if (!next.receiving) parser_.begin_next_message();
  current_ = next;
  state_ = State::kServing;
  owner_.on_request(*this, std::move(*head));
}

void Http1ClientCodec::end_request() {
  Fields trailers = parser_.take_trailers();
  clean_trailers(trailers);
  parser_.begin_next_message();
  current_.receiving = false;
  current_.events->on_end(trailers);
}

void Http1ClientCodec::refuse(const Violation& violation) {
  current_.receiving = current_.keep_alive = false;
  if (state_ == State::kServing) return current_.events->on_violation(violation);
  state_ = State::kServing;
  owner_.on_bad_request(*this, violation);
}

Framing Http1ClientCodec::framing_for(const ResponseHead& head) const {
  if (!may_have_body(current_.is_head, head.status)) return Framing::kNone;
  if (head.body.length) return Framing::kLength;
  return current_.is_http10 ? Framing::kUntilClose : Framing::kChunked;
}

void Http1ClientCodec::switch_to_bytes(const ResponseHead& head) {
  if (current_.is_connect) {
    wire_.write(kConnectedHead);
  } else {
    writer_.response(head, Framing::kNone, {});
  }
  writer_.relay_bytes();
  current_.switched = current_.receiving = true;
  current_.keep_alive = false;
}

void Http1ClientCodec::send_response(const ResponseHead& head) {
  if (head.status == (current_.is_connect ? 200 : kSwitchingProtocols)) {
    return switch_to_bytes(head);
  }
  if (head.status < 200) {
    if (!current_.is_http10) writer_.response(head, Framing::kNone, {});
    return;
  }
  const Framing framing = framing_for(head);
  // After an early answer the client may never send the rest, so the next request has no start.
  if (current_.receiving || framing == Framing::kUntilClose) current_.keep_alive = false;
  std::string_view connection = current_.is_http10 ? "keep-alive" : "";
  if (!current_.keep_alive) connection = "close";
  writer_.response(head, framing, connection);
  if (!head.body.follows) send_end({});
}

void Http1ClientCodec::send_end(const Fields& trailers) {
  writer_.end(trailers);
  current_.answered = true;
}

void Http1ClientCodec::set_paused(bool paused) {
  current_.paused = paused;
  update_reading();
}

void Http1ClientCodec::release() {
  const Current done = std::exchange(current_, {});
  if (done.answered && done.keep_alive) {
    state_ = State::kBetweenRequests;
    update_reading();
    return wire_.request_flush();
  }
  // A close shows as a broken-off answer only if the framing promised more.
  const bool close_would_show = writer_.framing() != Framing::kUntilClose && wire_.backlog() == 0;
  if (!done.answered && !close_would_show) wire_.abort();
  close();
}

void Http1ClientCodec::update_reading() {
  // Reading goes on while an answer is awaited, to notice a client that leaves.
  const bool paused = current_.paused && current_.receiving;
  wire_.set_reading(!paused && (unread_.empty() || state_ == State::kAside));
}

void Http1ClientCodec::close() {
  state_ = State::kClosed;
  wire_.close();
}

}  // namespace exeat::gateway
