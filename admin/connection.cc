#include "admin/connection.h"

#include <sys/socket.h>

#include <utility>

#include "admin/job.h"
#include "admin/server.h"
#include "base/ascii.h"
#include "gateway/net/wire.h"

namespace exeat::admin {
namespace {

using namespace std::chrono_literals;
using Event = gateway::Http1Parser::Event;

// On TCP: to show a token, and then between bytes.
constexpr Duration kTimeForStrangers = 30s;
constexpr Duration kIdleTime = 5min;
constexpr Duration kTimeBetweenChecks = 500ms;

// A sandbox's text is in much that we send. With this, none of it can run or fetch anything.
constexpr std::string_view kCommonFields =
    "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\nReferrer-Policy: no-referrer\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src "
    "'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'\r\n";

Caller local_caller(int socket, const Server& server) {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  Caller caller = Caller::of(peer.uid, peer.pid);
  if (const std::string* const actor = server.actor_behind(peer.pid)) caller.actor = *actor;
  return caller;
}

Answer too_large(size_t limit) {
  return Answer::error(
      413, limit == 0 ? "this call takes no body"
                      : fmt::format("the body is over the limit of {} MiB", limit >> 20U));
}

}  // namespace

Connection::Connection(Server& server, UniqueFd socket, Entrance entrance)
    : server_(server),
      entrance_(std::move(entrance)),
      next_(server.loop(), gateway::EventLoop::Phase::kSend, [this] { take_next(); }),
      standing_timer_(server.loop(), [this] { check_standing(); }),
      deadline_(Instant::clock::now() + kTimeForStrangers) {
  if (is_local()) {
    caller_ = local_caller(socket.get(), server);
    link_ = Link::over_unix(server.loop(), std::move(socket), *this);
    return;
  }
  caller_.role = Role::kNobody;
  stranger_since_ = Instant::clock::now();
  link_ = Link::over_tcp(server.loop(), std::move(socket), *this, std::move(entrance_.session),
                         std::move(entrance_.certifier));
  standing_timer_.start(kTimeBetweenChecks);
}

// A stream ends with the token, the listener or the console that it came by.
void Connection::check_standing() {
  gateway::Gateway& gateway = server_.gateway();
  const bool has_token =
      token_digest_.empty() || (gateway.workers().gate().is_open() &&
                                gateway.api_tokens().find_by_digest(token_digest_) != nullptr);
  const bool is_late = !is_serving_ && Instant::clock::now() > deadline_;
  if (!has_token || is_late || entrance_.listener.expired()) return abort();
  standing_timer_.start(kTimeBetweenChecks);
}

void Connection::on_bytes(std::string_view bytes) {
  if (!stranger_since_) deadline_ = Instant::clock::now() + kIdleTime;
  if (unread_.empty()) read(bytes);
  unread_.append(bytes);
  // Reading goes on while it can, since only that shows that the caller has left.
  link_->set_reading(unread_.size() < gateway::kBacklogLimit);
}

void Connection::take_next() {
  std::string_view input = unread_.view();
  read(input);
  unread_.consume(unread_.size() - input.size());
  if (!is_closed_) link_->set_reading(unread_.size() < gateway::kBacklogLimit);
}

void Connection::read(std::string_view& input) {
  while (!is_serving_ && !is_closed_ && link_->backlog() < gateway::kBacklogLimit) {
    switch (parser_.next(input)) {
      case Event::kNeedsInput: return;
      case Event::kHead: begin_request(); break;
      case Event::kData:
        if (body_.size() + parser_.data().size() > body_limit_) {
          return refuse(too_large(body_limit_));
        }
        body_ += parser_.data();
        break;
      case Event::kEnd:
        parser_.begin_next_message();
        serve();
        break;
      case Event::kViolation:
        return refuse(Answer::error(parser_.violation().status,
                                    fmt::format("not valid HTTP: {}", parser_.violation().detail)));
    }
  }
}

void Connection::begin_request() {
  head_ = parser_.take_head();
  body_limit_ = kMaxBodyBytes;
  if (!is_local()) {
    Admission admission = admit(server_.gateway(), entrance_, head_);
    if (admission.answer && admission.answer->status != 200) return refuse(*admission.answer);
    given_answer_ = std::move(admission.answer);
    caller_.role = admission.role;
    caller_.actor = std::move(admission.actor);
    if (!admission.digest.empty()) token_digest_ = std::move(admission.digest);
    if (caller_.actor.empty()) body_limit_ = 0;
    if (!caller_.actor.empty()) stranger_since_.reset();
  }
  if (parse_decimal(head_.fields.find("content-length").value_or("0")) > body_limit_) {
    return refuse(too_large(body_limit_));
  }
  if (head_.fields.lists("expect", "100-continue")) link_->write("HTTP/1.1 100 Continue\r\n\r\n");
}

void Connection::serve() {
  is_serving_ = true;
  if (given_answer_) return answer(*std::exchange(given_answer_, {}));
  const bool is_probe = head_.method == "HEAD" && !head_.text.starts_with("/v1/");
  // Only for the call, or a page would keep its console open.
  if (!is_local()) caller_.console = entrance_.console.lock();
  const uint64_t changes = own_changes();
  Reply reply = handle(server_.gateway(), &server_.services(), caller_,
                       {is_probe ? "GET" : head_.method, head_.text,
                        Secret::take(std::exchange(body_, {})), link_->take_fds()});
  if (!is_local()) caller_.console.reset();

  if (auto* const errand = std::get_if<Errand>(&reply)) return start(std::move(*errand));
  if (auto* const command = std::get_if<Delegation>(&reply)) {
    job_ = server_.start_job(std::move(*command), handles_.handle(), caller_.actor);
    return;
  }
  if (const auto* const later = std::get_if<Later>(&reply)) {
    return later->start([handle = handles_.handle(), changes](Answer given) {
      Connection* const connection = handle.get();
      if (connection != nullptr) connection->answer_once_live(std::move(given), changes);
    });
  }
  answer_once_live(std::get<Answer>(std::move(reply)), changes);
}

uint64_t Connection::own_changes() const {
  const store::Fleet* const fleet = server_.gateway().seat().fleet;
  return fleet != nullptr ? fleet->own_changes() : 0;
}

// So that in a fleet too, a command that has returned is live.
void Connection::answer_once_live(Answer given, uint64_t changes_before) {
  if (own_changes() == changes_before) return answer(given);
  server_.gateway().when_heard([handle = handles_.handle(), given = std::move(given)] {
    if (Connection* const connection = handle.get()) connection->answer(given);
  });
}

void Connection::start(Errand errand) {
  const auto work = [&loop = server_.loop(), errand = std::move(errand),
                     stopping = errand_.get_token(), handle = handles_.handle()] {
    loop.post([handle, finish = errand(stopping)] {
      Connection* const connection = handle.get();
      if (connection == nullptr) return;
      const uint64_t changes = connection->own_changes();
      connection->answer_once_live(finish(), changes);
    });
  };
  if (!server_.run_errand(caller_.actor, work)) {
    answer(Answer::error(503, "the gateway has no thread to spare; try again"));
  }
}

void Connection::write_head(uint16_t status, std::string_view type, std::string_view framing) {
  std::string_view more;
  if (status == 401) more = "WWW-Authenticate: Bearer\r\n";
  if (status == 429) more = "Retry-After: 1\r\n";
  link_->write(fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}{}{}{}\r\n", status,
                           status == 200 ? "OK" : "", type, framing,
                           head_.keep_alive ? "" : "Connection: close\r\n", more, kCommonFields));
}

void Connection::answer(const Answer& answer) {
  const std::string text = answer.type.empty() ? json::serialize(answer.body) : "";
  const std::string_view body = answer.type.empty() ? text : answer.text;
  write_head(answer.status, answer.type.empty() ? "application/json" : answer.type,
             fmt::format("Content-Length: {}\r\n", body.size()));
  if (head_.method != "HEAD") link_->write(body);
  end_request();
}

// The rest of the request is not read, so nothing can follow it.
void Connection::refuse(const Answer& answer) {
  head_.keep_alive = false;
  this->answer(answer);
}

void Connection::begin_stream(std::string_view type) {
  if (head_.is_http10) head_.keep_alive = false;
  write_head(200, type, head_.is_http10 ? "" : "Transfer-Encoding: chunked\r\n");
}

bool Connection::write_piece(std::string_view bytes) {
  link_->write(head_.is_http10 ? std::string(bytes)
                               : fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes));
  return link_->backlog() < gateway::kBacklogLimit;
}

void Connection::end_stream(bool whole) {
  if (whole && !head_.is_http10) link_->write("0\r\n\r\n");
  if (!whole) head_.keep_alive = false;
  end_request();
}

void Connection::end_request() {
  is_serving_ = false;
  job_ = {};
  deadline_ = Instant::clock::now() + (stranger_since_ ? kTimeForStrangers : kIdleTime);
  if (!head_.keep_alive) return close();
  next_.schedule();
}

void Connection::on_drained() {
  if (Job* const job = job_.get()) job->resume();
  if (!unread_.empty()) next_.schedule();
}

void Connection::close() {
  is_closed_ = true;
  link_->close();
}

void Connection::abort() {
  is_closed_ = true;
  stranger_since_.reset();
  link_->abort();
}

void Connection::on_closed() {
  is_closed_ = true;
  handles_.invalidate();
  errand_.request_stop();
  standing_timer_.stop();
  if (Job* const job = job_.get()) job->abandon();
  hang_up(server_.gateway(), caller_);
  caller_.console.reset();
  server_.retire(*this);
}

}  // namespace exeat::admin
