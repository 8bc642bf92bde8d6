#include "gateway/http/http2_session.h"

#include <nghttp2/nghttp2.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "base/diagnostics.h"
#include "gateway/http/hop.h"
#include "gateway/http/http2_allocator.h"

namespace exeat::gateway {
namespace {

constexpr uint32_t kMaxStreams = 256;
// A window is what a paused stream can still make us hold. An origin is far away, and needs more.
constexpr uint32_t kClientWindow = 512 * 1024;
constexpr uint32_t kOriginWindow = 2 * 1024 * 1024;
constexpr int32_t kConnectionWindow = 16 * 1024 * 1024;
// Only a peer that provokes frames and never reads them gets this many queued.
constexpr size_t kMaxQueuedFrames = 4096;
constexpr size_t kFrameHeaderBytes = 9;

std::string_view as_text(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

bool ends_stream(const nghttp2_frame& frame) {
  const bool has_flag = frame.hd.type == NGHTTP2_HEADERS || frame.hd.type == NGHTTP2_DATA;
  return has_flag && (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

}  // namespace

struct Http2Session::Callbacks {
  static Http2Session& of(void* self) { return *static_cast<Http2Session*>(self); }

  static int begin_block(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* self) {
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
      of(self).reading_block_ = true;
      of(self).add_stream(frame->hd.stream_id);
    }
    return 0;
  }

  static int field(nghttp2_session* /*session*/, const nghttp2_frame* frame, const uint8_t* name,
                   size_t name_size, const uint8_t* value, size_t value_size, uint8_t /*flags*/,
                   void* self) {
    if (Http2Stream* const stream = of(self).find(frame->hd.stream_id)) {
      stream->block_.add(as_text(name, name_size), as_text(value, value_size));
    }
    return 0;
  }

  static int frame(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* self) {
    Http2Session& session = of(self);
    session.reading_block_ = false;
    if (frame->hd.type == NGHTTP2_SETTINGS || frame->hd.type == NGHTTP2_GOAWAY) {
      session.has_settings_ = true;
      session.side_.on_capacity_change();
    } else if (frame->hd.type == NGHTTP2_HEADERS || ends_stream(*frame)) {
      // A DATA frame that ends the stream stands for empty trailers.
      Http2Stream* const stream = session.find(frame->hd.stream_id);
      if (stream != nullptr) session.on_block(*stream, ends_stream(*frame));
    }
    return 0;
  }

  static int invalid_frame(nghttp2_session* /*session*/, const nghttp2_frame* /*frame*/, int error,
                           void* self) {
    of(self).reading_block_ = false;
    if (error != NGHTTP2_ERR_STREAM_CLOSED && error != NGHTTP2_ERR_REFUSED_STREAM) {
      of(self).fault_reported_ = true;
      of(self).side_.on_protocol_error(nghttp2_strerror(error));
    }
    return 0;
  }

  static int data(nghttp2_session* session, uint8_t /*flags*/, int32_t id, const uint8_t* bytes,
                  size_t size, void* self) {
    nghttp2_session_consume_connection(session, size);
    if (Http2Stream* const stream = of(self).find(id)) stream->receive(as_text(bytes, size));
    return 0;
  }

  static int frame_sent(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* self) {
    Http2Stream* const stream = ends_stream(*frame) ? of(self).find(frame->hd.stream_id) : nullptr;
    if (stream != nullptr) stream->sent_end_ = true;
    if (frame->hd.type == NGHTTP2_GOAWAY) report_fault(frame->goaway, of(self));
    return 0;
  }

  // For many faults nghttp2 calls no invalid_frame(), and its GOAWAY is all that tells of them.
  static void report_fault(const nghttp2_goaway& goaway, Http2Session& session) {
    if (goaway.error_code == NGHTTP2_NO_ERROR || session.fault_reported_) return;
    const std::string_view cause = as_text(goaway.opaque_data, goaway.opaque_data_len);
    session.side_.on_protocol_error(cause.empty() ? nghttp2_http2_strerror(goaway.error_code)
                                                  : cause);
  }

  static int stream_closed(nghttp2_session* /*session*/, int32_t id, uint32_t error, void* self) {
    of(self).on_stream_closed(id,
                              error == NGHTTP2_REFUSED_STREAM ? Reset::kRefused : Reset::kBroken);
    return 0;
  }

  static int write_body(nghttp2_session* /*session*/, nghttp2_frame* /*frame*/,
                        const uint8_t* header, size_t size, nghttp2_data_source* source,
                        void* self) {
    ByteQueue& unsent = static_cast<Http2Stream*>(source->ptr)->unsent_;
    Wire& wire = of(self).wire_;
    wire.write(as_text(header, kFrameHeaderBytes));
    wire.write(unsent.view().substr(0, size));
    unsent.consume(size);
    return wire.backlog() < kBacklogLimit ? 0 : NGHTTP2_ERR_PAUSE;
  }

  static nghttp2_session* make_session(Http2Session& self) {
    nghttp2_session_callbacks* table = nullptr;
    nghttp2_option* option = nullptr;
    if (nghttp2_session_callbacks_new(&table) != 0 || nghttp2_option_new(&option) != 0) {
      die("out of memory");
    }
    nghttp2_session_callbacks_set_on_begin_headers_callback(table, begin_block);
    nghttp2_session_callbacks_set_on_header_callback(table, field);
    nghttp2_session_callbacks_set_on_frame_recv_callback(table, frame);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(table, invalid_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(table, data);
    nghttp2_session_callbacks_set_on_frame_send_callback(table, frame_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(table, stream_closed);
    nghttp2_session_callbacks_set_send_data_callback(table, write_body);
    nghttp2_option_set_no_auto_window_update(option, 1);
    nghttp2_option_set_no_closed_streams(option, 1);
    // A client is near, so bytes to it are cheap; a table is memory for as long as it stays idle.
    if (!self.faces_origin()) nghttp2_option_set_max_deflate_dynamic_table_size(option, 0);
    // nghttp2 drops a block that it estimates to be larger, and its estimate is generous.
    nghttp2_option_set_max_send_header_block_length(option, 4 * kMaxHeadBytes);

    nghttp2_mem memory{
        .malloc = [](size_t size, void*) { return std::malloc(size); },
        .free = [](void* block, void*) { std::free(block); },
        .calloc = [](size_t count, size_t size, void*) { return std::calloc(count, size); },
        .realloc = [](void* block, size_t size, void*) { return reallocate_lazily(block, size); }};
    nghttp2_session* session = nullptr;
    const auto make =
        self.faces_origin() ? nghttp2_session_client_new3 : nghttp2_session_server_new3;
    if (make(&session, table, &self, option, &memory) != 0) die("out of memory");
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(table);
    return session;
  }
};

Http2Session::Http2Session(Wire& wire, Faces faces, Side& side)
    : wire_(wire), side_(side), faces_(faces), session_(Callbacks::make_session(*this)) {
  using Setting = nghttp2_settings_entry;
  const std::array settings{
      faces_origin() ? Setting{NGHTTP2_SETTINGS_ENABLE_PUSH, 0}
                     : Setting{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxStreams},
      Setting{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, faces_origin() ? kOriginWindow : kClientWindow},
  };
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, kConnectionWindow);
  wire_.request_flush();
}

Http2Session::~Http2Session() { nghttp2_session_del(session_); }

Http2Stream* Http2Session::find(int32_t id) {
  const auto entry = streams_.find(id);
  return entry == streams_.end() ? nullptr : entry->second.get();
}

Http2Stream& Http2Session::add_stream(int32_t id) {
  return *streams_.emplace(id, std::make_unique<Http2Stream>(*this, id)).first->second;
}

bool Http2Session::can_open() const {
  const uint32_t limit =
      nghttp2_session_get_remote_settings(session_, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
  // Until its settings come we do not know the origin's limit.
  return has_settings_ && !shutting_down_ && !failed_ &&
         streams_.size() < std::min(limit, kMaxStreams) &&
         nghttp2_session_check_request_allowed(session_) != 0;
}

Http2Stream& Http2Session::open(const RequestHead& head, std::span<const SecretField> secrets,
                                StreamEvents& events) {
  Http2Stream& stream =
      add_stream(static_cast<int32_t>(nghttp2_session_get_next_stream_id(session_)));
  stream.attach(events);
  stream.hand_out();
  if (!stream.send_request(head, secrets)) fail("cannot send a request");
  return stream;
}

void Http2Session::on_bytes(std::string_view bytes) {
  if (failed_) return;
  const ssize_t used = nghttp2_session_mem_recv(
      session_, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  if (used < 0) return fail(nghttp2_strerror(static_cast<int>(used)));
  if (nghttp2_session_get_outbound_queue_size(session_) > kMaxQueuedFrames) {
    return fail("the peer provokes frames and does not read them");
  }
  wire_.request_flush();
}

void Http2Session::on_block(Http2Stream& stream, bool ends_stream) {
  Http2Block block = std::exchange(stream.block_, {});
  stream.peer_ended_ = ends_stream;
  if (!stream.has_head_) {
    answered_before_ = true;
    stream.has_head_ = side_.on_head(stream, std::move(block), !ends_stream);
    return;
  }
  StreamEvents* const events = stream.receiver();
  stream.stop_receiving();
  if (events == nullptr) return;
  if (block.too_large) return events->on_violation(kHeadTooLarge);
  clean_trailers(block.fields);
  events->on_end(block.fields);
}

void Http2Session::on_stream_closed(int32_t id, Reset reset) {
  Http2Stream* const stream = find(id);
  if (stream == nullptr) return;
  stream->closed_ = true;
  stream->unsent_.clear();
  // A stream that ended well stays for its user to release.
  if (stream->handed_out_ && stream->sent_end_ && !stream->receiving_) return;
  StreamEvents* const events = stream->events_;
  stream->let_go();
  streams_.erase(id);
  if (events != nullptr) events->on_reset(reset);
  side_.on_capacity_change();
}

void Http2Session::after_release(Http2Stream& stream) {
  const int32_t id = stream.id_;
  if (stream.closed_) streams_.erase(id);
  wire_.request_flush();
  side_.on_capacity_change();
}

void Http2Session::produce() {
  if (failed_) return;
  while (wire_.backlog() < kBacklogLimit) {
    const uint8_t* bytes = nullptr;
    const ssize_t size = nghttp2_session_mem_send(session_, &bytes);
    if (size < 0) return fail(nghttp2_strerror(static_cast<int>(size)));
    if (size == 0) break;
    wire_.write(as_text(bytes, size));
  }
  stalled_ = wire_.backlog() >= kBacklogLimit;
  fault_reported_ = false;
  report_drained();
  const bool wants_write = nghttp2_session_want_write(session_) != 0;
  const bool over = nghttp2_session_want_read(session_) == 0 || (shutting_down_ && !has_streams());
  if (over && !wants_write) {
    wire_.close();
    on_disconnect();
  }
}

void Http2Session::report_drained() {
  // Heads go before any body, so they wait only behind a wire that was full from the start.
  if (stalled_ && nghttp2_session_get_outbound_queue_size(session_) > 0) return;
  for (const int32_t id : std::exchange(draining_, {})) {
    Http2Stream* const stream = find(id);
    if (stream == nullptr) continue;
    stream->awaits_drain_ = !stream->unsent_.empty();
    if (stream->awaits_drain_) {
      draining_.push_back(id);
    } else if (stream->events_ != nullptr) {
      stream->events_->on_drained();
    }
  }
}

void Http2Session::on_drained() {
  if (stalled_ && !failed_) wire_.request_flush();
}

void Http2Session::on_disconnect() {
  failed_ = true;
  while (!streams_.empty()) {
    Http2Stream& stream = *streams_.begin()->second;
    stream.sent_end_ = false;
    on_stream_closed(stream.id_,
                     answered_before_ && !stream.has_head_ ? Reset::kUnanswered : Reset::kBroken);
  }
}

void Http2Session::shut_down() {
  if (std::exchange(shutting_down_, true)) return;
  nghttp2_submit_goaway(session_, NGHTTP2_FLAG_NONE,
                        nghttp2_session_get_last_proc_stream_id(session_), NGHTTP2_NO_ERROR,
                        nullptr, 0);
  wire_.request_flush();
}

void Http2Session::fail(std::string_view detail) {
  failed_ = true;
  side_.on_protocol_error(detail);
  wire_.abort();
}

}  // namespace exeat::gateway
