#include "gateway/net/transport.h"

#include <sys/socket.h>

#include <cerrno>
#include <vector>

#include "gateway/net/socket.h"

namespace exeat::gateway {
namespace {

using Status = tls::Session::Status;
using Cause = Transport::Closure::Cause;

constexpr size_t kRecordBytes = size_t{16} * 1024;
// One read for each turn: enough for bulk speed, little enough to be fair and stay in cache.
constexpr size_t kReadBytes = size_t{128} * 1024;
constexpr size_t kMaxHelloBytes = size_t{64} * 1024;
constexpr std::chrono::seconds kClosingTime{30};
constexpr Duration kClosingCheck{1000};
// For a WebSocket's client to answer our close frame before it is reset.
constexpr Duration kTimeToReply{500};

struct Scratch {
  std::vector<char> received = std::vector<char>(kReadBytes);
  std::vector<char> decrypted = std::vector<char>(kReadBytes + kRecordBytes);
  // Only for nested TLS.
  std::vector<char> unwrapped;
};

Scratch& scratch() {
  thread_local Scratch buffers;
  return buffers;
}

}  // namespace

Transport::Transport(EventLoop& loop, UniqueFd socket, Owner& owner)
    : owner_(owner),
      socket_(std::move(socket)),
      watch_(
          std::in_place, loop, socket_.get(),
          [this] {
            if (may_work()) receive();
          },
          [this] { request_flush(); }),
      flush_(loop, EventLoop::Phase::kSend, [this] { flush(); }),
      closing_timer_(loop, [this] { check_closing(); }) {
  disable_nagle(socket_.get());
}

// A plain proxy connection may show another token with each request. It stays with the first.
void Transport::charge_to(const std::shared_ptr<Share>& share) {
  if (share && !ticket_) ticket_.emplace(share, [this] { on_turn(); });
}

bool Transport::may_work() {
  if (!ticket_ || ticket_->may_work()) return true;
  update_interest();
  return false;
}

void Transport::on_turn() {
  if (state_ >= State::kClosed) return;
  if (handshake_due_) {
    resume_handshake();
  } else if (has_leftovers_) {
    const Share::Meter meter(share());
    const ByteQueue input = std::move(unread_);
    decrypt(input.view());
  } else if (wants_input()) {
    receive();
  }
  update_interest();
}

void Transport::connect_tls(std::unique_ptr<tls::Session> session) {
  if (state_ != State::kOpen) return;
  tls_ = std::move(session);
  begin_handshake(State::kHandshaking);
}

void Transport::accept_tls(std::unique_ptr<tls::Session> session, std::string_view first_bytes) {
  if (state_ != State::kOpen) return;
  tls_ = std::move(session);
  unread_.append(first_bytes);
  begin_handshake(State::kReadingHello);
}

void Transport::present(const tls::Leaf& leaf) {
  if (state_ != State::kAwaitingCertificate) return;
  tls_->present(leaf);
  hello_.clear();
  begin_handshake(State::kHandshaking);
}

ByteQueue Transport::give_up_tls() {
  if (state_ != State::kAwaitingCertificate) return {};
  state_ = State::kOpen;
  tls_.reset();
  unread_.clear();
  return std::move(hello_);
}

void Transport::nest() {
  outer_ = std::make_unique<Outer>(Outer{std::move(tls_), std::exchange(unsent_, {})});
}

// The buffer has room for all that one read can complete. A second piece could find the inner
// handshake waiting for its certificate, and be lost.
void Transport::unwrap(std::string_view input) {
  std::vector<char>& buffer = scratch().unwrapped;
  buffer.resize(std::max(buffer.size(), input.size() + (2 * kRecordBytes)));
  const tls::Session::Read read = outer_->session->read(input, buffer, outer_->unsent);
  if (!outer_->unsent.empty()) request_flush();
  if (read.size > 0) take({buffer.data(), read.size});
  if (read.status == Status::kClosed && !input_ended_) end_input();
  if (read.status == Status::kFailed) end(Cause::kTlsFailure, outer_->session->failure());
}

// Gives what is to go to the socket.
ByteQueue& Transport::wrap() {
  if (!outer_) return unsent_;
  if (!unsent_.empty() && !outer_->session->write(unsent_.view(), outer_->unsent)) {
    output_failed_ = true;
  }
  unsent_.clear();
  if (output_ != Output::kOpen) outer_->session->close(outer_->unsent);
  return outer_->unsent;
}

void Transport::begin_handshake(State state) {
  state_ = state;
  handshake_due_ = true;
  set_reading(true);
  request_flush();
}

void Transport::set_reading(bool reading) {
  reading_ = reading;
  update_interest();
}

bool Transport::wants_input() const {
  const bool discarding = state_ == State::kClosing || state_ == State::kLingering;
  const bool held = state_ == State::kAwaitingCertificate || handshake_due_;
  return !input_ended_ && (discarding || (reading_ && !held));
}

void Transport::update_interest() {
  if (watch_) watch_->want_read(wants_input() && !(ticket_ && ticket_->is_waiting()));
}

void Transport::receive() {
  const Share::Meter meter(share());
  std::vector<char>& buffer = scratch().received;
  // TLS gives nothing until a record is whole.
  const size_t wanted = bite().value_or(kReadBytes) + (tls_ || outer_ ? kRecordBytes : 0);
  const ssize_t count = recv(socket_.get(), buffer.data(), std::min(wanted, kReadBytes), 0);
  if (count > 0) {
    heard_while_closing_ = state_ > State::kOpen && !refuses_input_;
    const std::string_view input(buffer.data(), count);
    outer_ ? unwrap(input) : take(input);
  } else if (count == 0 && !output_failed_) {
    end_input();
  } else if (count == 0) {
    // The failed send() took the error that would have told this from a clean end.
    end(Cause::kByPeer, errno_text(ECONNRESET));
  } else if (errno != EAGAIN && errno != EINTR) {
    end(Cause::kByPeer, errno_text(errno));
  }
}

void Transport::take(std::string_view input) {
  if (state_ == State::kReadingHello) {
    if (hello_.size() > kMaxHelloBytes) return end(Cause::kTlsFailure, "the hello is over 64 KiB");
    hello_.append(input);
  }
  if (state_ == State::kReadingHello || state_ == State::kHandshaking) {
    const bool was_nested = outer_ != nullptr;
    shake_hands(input);
    if (outer_ && !was_nested) return unwrap(input);
  }
  if (state_ != State::kOpen || input.empty()) return;
  if (tls_) {
    decrypt(input);
  } else {
    hand_over(input);
  }
}

void Transport::hand_over(std::string_view bytes) {
  if (!bite()) return owner_.on_bytes(bytes);
  const Instant began = Instant::clock::now();
  owner_.on_bytes(bytes);
  share()->note_bite(bytes.size(), Instant::clock::now() - began);
}

void Transport::shake_hands(std::string_view& input) {
  const Status status = tls_->handshake(input, unsent_);
  request_flush();
  switch (status) {
    case Status::kNeedsInput: break;
    case Status::kOk:
      state_ = State::kOpen;
      owner_.on_secured();
      break;
    case Status::kNeedsCertificate:
      unread_.append(std::exchange(input, {}));
      state_ = State::kAwaitingCertificate;
      owner_.on_needs_certificate();
      update_interest();
      break;
    case Status::kClosed:
    case Status::kUntrusted:
    case Status::kFailed:
      send();  // The alert that says why.
      end(status == Status::kUntrusted ? Cause::kUntrusted : Cause::kTlsFailure, tls_->failure());
  }
}

void Transport::decrypt(std::string_view input) {
  // Leftovers could be overtaken by the end of an outer session.
  const std::optional<size_t> most = outer_ ? std::nullopt : bite();
  const std::span<char> buffer(scratch().decrypted.data(),
                               most.value_or(scratch().decrypted.size()));
  Status status = Status::kOk;
  has_leftovers_ = false;
  while (status == Status::kOk && state_ == State::kOpen && !has_leftovers_) {
    const size_t unsent_before = unsent_.size();
    const tls::Session::Read read = tls_->read(input, buffer, unsent_);
    status = read.status;
    has_leftovers_ = most && status == Status::kOk;
    if (unsent_.size() != unsent_before) request_flush();
    if (read.size > 0) hand_over({buffer.data(), read.size});
  }
  if (has_leftovers_ && ticket_) {
    unread_.append(input);
    ticket_->wait();
    update_interest();
  }
  if (status == Status::kClosed) end_input();
  if (status == Status::kFailed) end(Cause::kTlsFailure, tls_->failure());
}

bool Transport::has_unread_input() const {
  return has_leftovers_ || gateway::has_unread_input(socket_.get());
}

void Transport::end_input() {
  input_ended_ = true;
  update_interest();
  if (state_ == State::kOpen) {
    owner_.on_eof();
  } else if (state_ == State::kLingering) {
    end(Cause::kByUs, {});
  } else if (state_ < State::kOpen) {
    end(Cause::kTlsFailure, "the peer hung up during the TLS handshake");
  }
}

void Transport::write(std::string_view bytes) {
  if (state_ != State::kOpen || output_ != Output::kOpen) return;
  request_flush();
  if (!tls_) return unsent_.append(bytes);
  if (plain_.size() + bytes.size() < kRecordBytes) return plain_.append(bytes);
  // More is likely to follow in this turn.
  if (unsent_.empty()) unsent_.reserve(kReadBytes + 2 * kRecordBytes);
  if (!plain_.empty()) {
    const size_t room = std::min(bytes.size(), kRecordBytes - plain_.size());
    plain_.append(bytes.substr(0, room));
    bytes.remove_prefix(room);
    if (plain_.size() == kRecordBytes) seal();
  }
  const size_t whole_records = bytes.size() - bytes.size() % kRecordBytes;
  encrypt(bytes.substr(0, whole_records));
  plain_.append(bytes.substr(whole_records));
}

void Transport::encrypt(std::string_view bytes) {
  if (!bytes.empty() && !tls_->write(bytes, unsent_)) end(Cause::kTlsFailure, tls_->failure());
}

void Transport::seal() {
  encrypt(plain_.view());
  plain_.clear();
}

void Transport::resume_handshake() {
  const Share::Meter meter(share());
  handshake_due_ = false;
  const ByteQueue input = std::move(unread_);
  take(input.view());
  update_interest();
}

void Transport::flush() {
  if (handshake_due_ && state_ < State::kOpen && may_work()) resume_handshake();
  if (state_ == State::kOpen) owner_.on_flush();
  if (state_ == State::kClosed) {
    state_ = State::kGone;
    return owner_.on_closed(closure_);
  }
  if (state_ == State::kGone) return;
  seal();
  send();
  if (unsent_size() > 0) return;
  if (state_ == State::kOpen) {
    if (output_ == Output::kEnding) {
      output_ = Output::kEnded;
      shutdown(socket_.get(), SHUT_WR);
    }
    owner_.on_drained();
  } else if (state_ == State::kClosing) {
    state_ = State::kLingering;
    if (input_ended_ || shutdown(socket_.get(), SHUT_WR) != 0) end(Cause::kByUs, {});
  }
}

void Transport::send() {
  if (!watch_) return;
  ByteQueue& unsent = wrap();
  if (!unsent.empty() && !output_failed_) {
    const ssize_t count = ::send(socket_.get(), unsent.view().data(), unsent.size(), MSG_NOSIGNAL);
    if (count > 0) unsent.consume(count);
    // Reading goes on: an origin that refused an upload may have said why before it closed.
    output_failed_ = count < 0 && errno != EAGAIN && errno != EINTR;
  }
  if (output_failed_) unsent.clear();
  watch_->want_write(!unsent.empty());
  if (output_failed_ && input_ended_) end(Cause::kByPeer, errno_text(EPIPE));
}

void Transport::end_output() {
  if (state_ != State::kOpen || output_ != Output::kOpen) return;
  output_ = Output::kEnding;
  seal();
  if (tls_) tls_->close(unsent_);
  request_flush();
}

void Transport::close() {
  if (state_ < State::kOpen) return abort();
  if (state_ == State::kOpen) refuses_input_ = output_ != Output::kOpen;
  end_output();
  if (state_ != State::kOpen) return;
  state_ = State::kClosing;
  closing_timer_.start(refuses_input_ ? kTimeToReply : kClosingCheck);
  update_interest();
  request_flush();
}

// Input that meets a closed socket draws a reset, which would drop what the peer has yet to read.
void Transport::check_closing() {
  if (state_ >= State::kClosed) return;
  const bool busy = std::exchange(heard_while_closing_, false) || unsent_size() > 0 ||
                    has_undelivered_output(socket_.get());
  if (busy && ++closing_checks_ < kClosingTime / kClosingCheck) {
    return closing_timer_.start(kClosingCheck);
  }
  if (unsent_size() > 0 || refuses_input_) return abort();
  end(Cause::kByUs, {});
}

void Transport::abort() {
  if (socket_) reset_on_close(socket_.get());
  end(Cause::kByUs, {});
}

void Transport::end(Closure::Cause cause, std::string detail) {
  if (state_ >= State::kClosed) return;
  state_ = State::kClosed;
  closure_ = {cause, std::move(detail)};
  watch_.reset();
  socket_.reset();
  request_flush();
}

}  // namespace exeat::gateway
