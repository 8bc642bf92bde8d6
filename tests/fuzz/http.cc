// The HTTP codecs, facing a client and facing an origin.
#include <algorithm>
#include <list>

#include "gateway/http/http1_client_codec.h"
#include "gateway/http/http1_origin_codec.h"
#include "gateway/http/http2_codec.h"
#include "tests/fuzz/target.h"
#include "tests/gateway/transcript.h"

namespace exeat::fuzz {
namespace {

using namespace gateway;  // NOLINT(google-build-using-namespace): half its vocabulary is used.

void require_writable(const Fields& fields) {
  for (const Field field : fields) {
    require(is_token(field.name) && is_field_value(field.value), fields.lines());
  }
}

// What policy judged is what the origin gets: written out again, it is one and the same request.
void require_one_reading(const RequestHead& head) {
  require_writable(head.fields);
  if (head.method == "CONNECT") return;
  TestWire wire;
  Transcript heard;
  Http1OriginCodec writer(wire, heard);
  writer.open(head, {}, heard);
  const std::string written = wire.unsent;
  Http1ClientCodec reader(wire, heard);
  feed(reader, written);
  Fields fields = head.fields;
  fields.remove("te");  // A reader puts it last.
  if (head.fields.find("te")) fields.add("te", "trailers");
  const std::string wanted =
      fmt::format("<{} {}{}{}", head.method, head.authority, head.target, show(fields));
  // The reader may be stricter, as an origin may.
  require(heard.text.starts_with(wanted) || heard.text.starts_with("<violation"), written);
  require(written.find("\r\n\r\n") == written.size() - 4, written);
}

// One stream, held to the contract of StreamEvents.
struct Party final : StreamEvents {
  explicit Party(std::string& story) : text(story) {}

  void expect(const Body& body) {
    receiving = body.follows;
    left = body.follows ? body.length : std::nullopt;
    is_over = !receiving;
  }
  void on_response(ResponseHead& head) override {
    require(stream != nullptr && !receiving && !is_over);
    require_writable(head.fields);
    require(head.reason.find_first_of("\r\n") == std::string::npos, head.reason);
    text += fmt::format("<{}{}{}>", head.status, show(head.fields), show(head.body));
    if (!head.is_interim()) expect(head.body);
  }
  void on_data(std::string_view bytes) override {
    require(stream != nullptr && receiving && bytes.size() <= left.value_or(UINT64_MAX), text);
    if (left) *left -= bytes.size();
    text += bytes;
  }
  void on_end(Fields& trailers) override {
    require(stream != nullptr && receiving && left.value_or(0) == 0, text);
    require_writable(trailers);
    text += fmt::format("<end{}>", show(trailers));
    expect({});
  }
  void on_violation(const Violation& /*violation*/) override {
    require(stream != nullptr);
    has_failed = true;
    expect({});
  }
  void on_drained() override { require(stream != nullptr); }
  void on_reset(Reset /*reset*/) override {
    require(std::exchange(stream, nullptr) != nullptr);
    has_failed = true;
  }

  std::string& text;
  Stream* stream = nullptr;
  ClientStream* client = nullptr;
  std::optional<uint64_t> left;
  bool receiving = false;
  bool is_over = false;
  bool has_failed = false;
};

// Stands where exchanges would. It answers each request once that is whole, and keeps up to two
// requests open with an origin.
class Dialogue final : ClientCodec::Owner, OriginCodec::Owner {
 public:
  enum class Side : uint8_t { kClient, kOrigin };

  Dialogue(bool is_http2, Side side, const RequestHead& request) : request_(request) {
    if (side == Side::kClient) {
      ClientCodec::Owner& owner = *this;
      codec_ = is_http2 ? make_http2_client_codec(wire_, owner)
                        : std::make_unique<Http1ClientCodec>(wire_, owner);
      return;
    }
    OriginCodec::Owner& owner = *this;
    auto codec = is_http2 ? make_http2_origin_codec(wire_, owner)
                          : std::make_unique<Http1OriginCodec>(wire_, owner);
    origin_ = codec.get();
    codec_ = std::move(codec);
  }

  void hear(std::string_view bytes, size_t fragment) {
    end_turn();
    in_pieces(bytes, fragment, [this](std::string_view piece) {
      if (wire_.state == "open") codec_->on_bytes(piece);
      end_turn();
      return wire_.state == "open";
    });
  }

  void hang_up() {
    if (wire_.state == "open") codec_->on_eof();
    end_turn();
    codec_->on_disconnect();
    require(std::ranges::none_of(parties_, &Party::stream), text);
  }

  std::string text;
  size_t accepted = 0;  // Whole messages.
  bool has_failed = false;

 private:
  void on_request(ClientStream& stream, RequestHead head) override {
    require_one_reading(head);
    text += fmt::format("<{} {}{}{}{}>", head.method, head.authority, head.target,
                        show(head.fields), show(head.body));
    adopt(stream).expect(head.body);
  }
  void on_bad_request(ClientStream& stream, const Violation& violation) override {
    adopt(stream).on_violation(violation);
  }
  void on_protocol_error(std::string_view /*detail*/) override { has_failed = true; }
  void on_capacity_change() override {}

  Party& adopt(ClientStream& stream) {
    Party& party = parties_.emplace_back(text);
    party.stream = party.client = &stream;
    stream.attach(party);
    return party;
  }

  bool conclude(Party& party) {
    has_failed = has_failed || party.has_failed;
    if (party.stream == nullptr || !party.is_over) return party.stream == nullptr;
    if (!party.has_failed) ++accepted;
    if (party.client != nullptr) {
      party.client->send_response({.status = 403, .body = {.follows = true, .length = 2}});
      party.client->send_data("no");
      party.client->send_end({});
    }
    std::exchange(party.stream, nullptr)->release();
    return true;
  }

  void end_turn() {
    do {
      wire_.flush(*codec_);
    } while (parties_.remove_if([this](Party& party) { return conclude(party); }) > 0);
    while (origin_ != nullptr && parties_.size() < 2 && origin_->can_open()) {
      Party& party = parties_.emplace_back(text);
      party.stream = &origin_->open(request_, {}, party);
      if (request_.body.follows) party.stream->send_data("the start of a body");
      wire_.flush(*codec_);
    }
  }

  const RequestHead& request_;
  TestWire wire_;
  std::list<Party> parties_;
  std::unique_ptr<Codec> codec_;
  OriginCodec* origin_ = nullptr;
};

RequestHead chosen_request(Input& input, bool may_upgrade) {
  const size_t kind = input.choose(4);
  RequestHead head = request_for(kind == 1 ? "HEAD" : "GET");
  if (kind == 2) head = request_for("POST", {.follows = true});
  if (kind == 3 && may_upgrade) head.upgrade = "websocket";
  return head;
}

}  // namespace

void http1(Input input) {
  const auto side = input.flag() ? Dialogue::Side::kOrigin : Dialogue::Side::kClient;
  const RequestHead request = chosen_request(input, true);
  const size_t fragment = input.fragment();
  Dialogue whole(false, side, request);
  Dialogue cut(false, side, request);
  for (const Input part : input.parts()) {
    whole.hear(part.rest(), SIZE_MAX);
    cut.hear(part.rest(), fragment);
  }
  // An origin's bytes after an answer are a fault only if they come before the next request.
  if (side == Dialogue::Side::kClient) {
    require(whole.accepted == cut.accepted &&
                (whole.has_failed || cut.has_failed || whole.text == cut.text),
            whole.text + " <> " + cut.text);
  }
  whole.hang_up();
  cut.hang_up();
}

void http2(Input input) {
  const auto side = input.flag() ? Dialogue::Side::kOrigin : Dialogue::Side::kClient;
  const RequestHead request = chosen_request(input, false);
  const size_t fragment = input.fragment() * 8;
  Dialogue dialogue(true, side, request);
  for (const Input part : input.parts()) dialogue.hear(part.rest(), fragment);
  dialogue.hang_up();
}

}  // namespace exeat::fuzz
