#include "gateway/http/http2_stream.h"

#include <nghttp2/nghttp2.h>

#include <utility>
#include <vector>

#include "gateway/http/http2_session.h"

namespace exeat::gateway {
namespace {

// Views that nghttp2 copies, lower-casing the names, when they are submitted.
class FieldList {
 public:
  explicit FieldList(size_t expected) { entries_.reserve(expected); }

  void add(std::string_view name, std::string_view value, uint8_t flags = NGHTTP2_NV_FLAG_NONE) {
    entries_.push_back({bytes(name), bytes(value), name.size(), value.size(), flags});
  }
  void add_all(const Fields& fields) {
    for (const Field field : fields) add(field.name, field.value);
  }
  void add_length(const Body& body) {
    if (!body.length) return;
    length_ = std::to_string(*body.length);
    add("content-length", length_);
  }

  const nghttp2_nv* data() const { return entries_.data(); }
  size_t size() const { return entries_.size(); }

 private:
  static uint8_t* bytes(std::string_view text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  }

  std::vector<nghttp2_nv> entries_;
  std::string length_;
};

// Pseudo-fields, a length and a credential.
constexpr size_t kUsualExtraFields = 6;

nghttp2_data_provider body_of(Http2Stream& stream) {
  const auto measure = [](nghttp2_session*, int32_t, uint8_t*, size_t room, uint32_t* flags,
                          nghttp2_data_source* source, void*) -> ssize_t {
    return static_cast<Http2Stream*>(source->ptr)->measure_frame(room, *flags);
  };
  return {.source = {.ptr = &stream}, .read_callback = measure};
}

}  // namespace

void Http2Block::add(std::string_view name, std::string_view value) {
  bytes += name.size() + value.size() + 4;  // As HTTP/1.1 would count the line.
  too_large = too_large || bytes > kMaxHeadBytes || fields.size() == kMaxFields;
  if (too_large) return;
  if (!name.starts_with(':')) return fields.add(name, value);
  if (name == ":method") method = value;
  if (name == ":scheme") scheme = value;
  if (name == ":authority") authority = value;
  if (name == ":path") path = value;
  if (name == ":status") status = value;
}

bool Http2Stream::send_request(const RequestHead& head, std::span<const SecretField> secrets) {
  FieldList list(head.fields.size() + kUsualExtraFields);
  list.add(":method", head.method);
  list.add(":scheme", scheme_name(head.scheme.value_or(Scheme::kHttps)));
  list.add(":authority", head.authority);
  list.add(":path", target_to_send(head, secrets));  // nghttp2 indexes no path.
  list.add_all(head.fields);
  list.add_length(head.body);
  // Indexed, a secret could be guessed from how well the sandbox's own headers compress.
  for (const SecretField& secret : secrets) {
    if (secret.name == SecretField::kTarget) continue;
    list.add(secret.name, secret.value.reveal(), NGHTTP2_NV_FLAG_NO_INDEX);
  }
  asks_for_head_ = head.method == "HEAD";
  ending_ = !head.body.follows;
  const nghttp2_data_provider body = body_of(*this);
  queued();
  return nghttp2_submit_request(session_.native(), nullptr, list.data(), list.size(),
                                ending_ ? nullptr : &body, nullptr) == id_;
}

void Http2Stream::send_response(const ResponseHead& head) {
  const std::string status = std::to_string(head.status);
  FieldList list(head.fields.size() + kUsualExtraFields);
  list.add(":status", status);
  list.add_all(head.fields);
  queued();
  if (head.status < 200) {
    nghttp2_submit_headers(session_.native(), NGHTTP2_FLAG_NONE, id_, nullptr, list.data(),
                           list.size(), nullptr);
    return;
  }
  if (head.status != 204) list.add_length(head.body);
  ending_ = !head.body.follows;
  const nghttp2_data_provider body = body_of(*this);
  nghttp2_submit_response(session_.native(), id_, list.data(), list.size(),
                          ending_ ? nullptr : &body);
}

void Http2Stream::send_data(std::string_view bytes) {
  if (closed_ || bytes.empty()) return;
  if (unsent_.empty()) nghttp2_session_resume_data(session_.native(), id_);
  unsent_.append(bytes);
  queued();
}

void Http2Stream::send_end(const Fields& trailers) {
  trailers_ = trailers;
  ending_ = true;
  nghttp2_session_resume_data(session_.native(), id_);
  queued();
}

ptrdiff_t Http2Stream::measure_frame(size_t room, uint32_t& flags) {
  if (unsent_.empty() && !ending_) return NGHTTP2_ERR_DEFERRED;
  const bool is_last = ending_ && unsent_.size() <= room;
  flags |= NGHTTP2_DATA_FLAG_NO_COPY;
  if (is_last) flags |= NGHTTP2_DATA_FLAG_EOF;
  if (is_last && !trailers_.empty()) {
    flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    FieldList list(trailers_.size());
    list.add_all(trailers_);
    nghttp2_submit_trailer(session_.native(), id_, list.data(), list.size());
  }
  return static_cast<ptrdiff_t>(std::min(room, unsent_.size()));
}

void Http2Stream::queued() {
  if (!std::exchange(awaits_drain_, true)) session_.draining_.push_back(id_);
  session_.wire_.request_flush();
}

void Http2Stream::receive(std::string_view bytes) {
  if (StreamEvents* const events = receiver()) events->on_data(bytes);
  withheld_window_ += bytes.size();
  if (!paused_) set_paused(false);
}

void Http2Stream::set_paused(bool paused) {
  paused_ = paused;
  if (paused || withheld_window_ == 0) return;
  nghttp2_session_consume_stream(session_.native(), id_, std::exchange(withheld_window_, 0));
  session_.wire_.request_flush();
}

void Http2Stream::hand_out() {
  handed_out_ = true;
  ++session_.streams_in_use_;
}

void Http2Stream::let_go() {
  events_ = nullptr;
  if (std::exchange(handed_out_, false)) --session_.streams_in_use_;
}

void Http2Stream::release() {
  let_go();
  set_paused(false);
  // A client that was answered early may go on sending, and is not reset for it: some take that
  // for a failure, and never read the answer.
  const bool faces_origin = session_.faces_origin();
  const bool unfinished = !ending_ || !unsent_.empty() || (faces_origin && !peer_ended_);
  if (!closed_ && unfinished) {
    unsent_.clear();
    ending_ = false;
    nghttp2_submit_rst_stream(session_.native(), NGHTTP2_FLAG_NONE, id_,
                              faces_origin ? NGHTTP2_CANCEL : NGHTTP2_INTERNAL_ERROR);
  }
  session_.after_release(*this);
}

}  // namespace exeat::gateway
