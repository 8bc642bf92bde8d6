#include "gateway/http/http2_codec.h"

#include "base/ascii.h"
#include "gateway/http/hop.h"
#include "gateway/http/http2_session.h"

namespace exeat::gateway {
namespace {

// nghttp2 has already checked the pseudo-fields, the characters, and the length against the data.
Result<RequestHead, Violation> read_request(Http2Block block, bool body_follows) {
  if (block.too_large) return kHeadTooLarge;
  const std::optional<uint64_t> length = EXEAT_TRY(take_content_length(block.fields));
  RequestHead head{.method = std::move(block.method),
                   .authority = std::move(block.authority),
                   .target = std::move(block.path),
                   .fields = std::move(block.fields),
                   .body = {body_follows, length}};
  if (block.scheme == "https") head.scheme = Scheme::kHttps;
  if (block.scheme == "http") head.scheme = Scheme::kHttp;
  if (!head.scheme) return Violation{.detail = "the scheme is neither https nor http"};
  EXEAT_TRY(take_host(head));
  drop_connection_fields(head.fields);
  // HTTP/2 may split cookies over many fields; HTTP/1.1 may not. The last may be empty.
  if (head.fields.count("cookie") > 1) {
    head.fields.set("cookie", trim(head.fields.joined("cookie", "; ")));
  }
  return head;
}

Result<ResponseHead, Violation> read_response(Http2Block block, bool answers_head, bool is_open) {
  if (block.too_large) return kHeadTooLarge;
  const std::optional<uint64_t> length = EXEAT_TRY(take_content_length(block.fields));
  const auto status = static_cast<uint16_t>(parse_decimal(block.status).value_or(0));
  // nghttp2 takes it for a final answer, and we would not.
  if (status < 100) return Violation{.detail = "the status is below 100"};
  drop_connection_fields(block.fields);
  // A 304, or the answer to a HEAD, may state a length and leave its stream open. Any other is
  // waited for: after a 204 the origin may still be at work on an upload, which a reset would undo.
  const bool is_length_alone = length.value_or(0) > 0 && !may_have_body(answers_head, status);
  const bool body_follows = is_open && !is_length_alone;
  return ResponseHead{
      .status = status, .fields = std::move(block.fields), .body = {body_follows, length}};
}

template <typename Interface>
class Http2Codec : public Interface, protected Http2Session::Side {
 public:
  void on_bytes(std::string_view bytes) override { session_.on_bytes(bytes); }
  void produce() override { session_.produce(); }
  void on_drained() override { session_.on_drained(); }
  void on_disconnect() override { session_.on_disconnect(); }
  void shut_down() override { session_.shut_down(); }
  bool has_streams() const override { return session_.has_streams(); }

  // Without window updates from the peer no stream could finish.
  void on_eof() override {
    wire_.close();
    session_.on_disconnect();
  }

 protected:
  Http2Codec(Wire& wire, Http2Session::Faces faces) : wire_(wire), session_(wire, faces, *this) {}

  Http2Session& session() { return session_; }
  const Http2Session& session() const { return session_; }

 private:
  Wire& wire_;
  Http2Session session_;
};

class Http2ClientCodec final : public Http2Codec<ClientCodec> {
 public:
  Http2ClientCodec(Wire& wire, Owner& owner)
      : Http2Codec(wire, Http2Session::Faces::kClient), owner_(owner) {}

  bool is_reading_head() const override { return session().is_reading_head(); }

 private:
  bool on_head(Http2Stream& stream, Http2Block block, bool body_follows) override {
    Result<RequestHead, Violation> head = read_request(std::move(block), body_follows);
    if (!head || !body_follows) stream.stop_receiving();
    stream.hand_out();
    if (head) {
      owner_.on_request(stream, std::move(*head));
    } else {
      owner_.on_bad_request(stream, head.error());
    }
    return true;
  }

  void on_protocol_error(std::string_view detail) override { owner_.on_protocol_error(detail); }

  Owner& owner_;
};

class Http2OriginCodec final : public Http2Codec<OriginCodec> {
 public:
  Http2OriginCodec(Wire& wire, Owner& owner)
      : Http2Codec(wire, Http2Session::Faces::kOrigin), owner_(owner) {}

  bool can_open() const override { return session().can_open(); }

  Stream& open(const RequestHead& head, std::span<const SecretField> secrets,
               StreamEvents& events) override {
    return session().open(head, secrets, events);
  }

 private:
  bool on_head(Http2Stream& stream, Http2Block block, bool body_follows) override {
    StreamEvents* const events = stream.receiver();
    if (events == nullptr) return true;
    Result<ResponseHead, Violation> head =
        read_response(std::move(block), stream.asks_for_head(), body_follows);
    if (!head) {
      stream.stop_receiving();
      events->on_violation(head.error());
      return true;
    }
    const bool is_final = head->status >= 200;
    if (!is_final) head->body = {};
    if (is_final && !head->body.follows) stream.stop_receiving();
    events->on_response(*head);
    return is_final;
  }

  void on_capacity_change() override { owner_.on_capacity_change(); }

  Owner& owner_;
};

}  // namespace

std::unique_ptr<ClientCodec> make_http2_client_codec(Wire& wire, ClientCodec::Owner& owner) {
  return std::make_unique<Http2ClientCodec>(wire, owner);
}

std::unique_ptr<OriginCodec> make_http2_origin_codec(Wire& wire, OriginCodec::Owner& owner) {
  return std::make_unique<Http2OriginCodec>(wire, owner);
}

}  // namespace exeat::gateway
