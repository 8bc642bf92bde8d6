#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "admin/admission.h"
#include "admin/link.h"
#include "base/byte_queue.h"
#include "base/handle.h"

namespace exeat::admin {

class Job;
class Server;

// One caller's requests over HTTP/1.1, answered one at a time. It retires itself.
class Connection final : public gateway::Retirable, Link::Owner {
 public:
  // Room for a file, and for the longest command line that Linux allows.
  static constexpr size_t kMaxBodyBytes = size_t{64} << 20U;

  Connection(Server& server, UniqueFd socket, Entrance entrance);
  ~Connection() override { errand_.request_stop(); }

  // For the request that is being served: the first, or the other three.
  void answer(const Answer& answer);
  void begin_stream(std::string_view type);
  // False once the caller has fallen behind. The job is told when it has caught up.
  bool write_piece(std::string_view bytes);
  // One that is not `whole` is broken off, so that the caller can tell.
  void end_stream(bool whole);

  bool is_local() const { return !entrance_.mode; }
  // Absent for one that has shown a token.
  std::optional<Instant> stranger_since() const { return stranger_since_; }
  void abort();

 private:
  void on_bytes(std::string_view bytes) override;
  void on_drained() override;
  void on_closed() override;

  void read(std::string_view& input);
  void begin_request();
  void serve();
  void start(Errand errand);
  uint64_t own_changes() const;
  void answer_once_live(Answer given, uint64_t changes_before);
  void refuse(const Answer& answer);
  void write_head(uint16_t status, std::string_view type, std::string_view framing);
  void end_request();
  void take_next();
  void check_standing();
  void close();

  Server& server_;
  Entrance entrance_;
  Caller caller_;
  std::string token_digest_;
  std::unique_ptr<Link> link_;
  gateway::Http1Parser parser_{gateway::Http1Parser::Kind::kRequests};
  gateway::Http1Head head_;
  std::string body_;
  size_t body_limit_ = 0;
  std::optional<Answer> given_answer_;
  // What came while a request was being served.
  ByteQueue unread_;
  Handle<Job> job_;
  std::stop_source errand_;
  gateway::Deferred next_;
  gateway::Timer standing_timer_;
  Instant deadline_;
  std::optional<Instant> stranger_since_;
  HandleSource<Connection> handles_{*this};
  bool is_serving_ = false;
  bool is_closed_ = false;
};

}  // namespace exeat::admin
