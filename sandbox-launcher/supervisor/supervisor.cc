#include "sandbox-launcher/supervisor/supervisor.h"

#include <sys/socket.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace exeat::launcher {
namespace {

constexpr Duration kPolicingInterval{500};
constexpr Duration kRetryInterval{3000};
// A caller that has been stopped must not stop the supervisor.
constexpr timeval kSendLimit{.tv_sec = 2};

}  // namespace

Supervisor::Supervisor(const Home& home, Gateway& gateway, const Network& network, Booted booted,
                       UniqueFd owner)
    : home_(home),
      gateway_(gateway),
      network_(network),
      backend_(*booted.backend),
      machine_(std::move(booted.machine)) {
  const Backend::Traits& traits = backend_.traits();
  if (!traits.is_vm()) next_policing_ = after(kPolicingInterval);
  callers_.push_back({.line = JsonLine(std::move(owner)), .is_owner = true});
  callers_.back().line.send(json::object{{"pid", getpid()},
                                         {"key", backend_.key()},
                                         {"start", booted.start},
                                         {"authorities", booted.authorities},
                                         {"notes", as_texts(booted.notes)}});
}

Supervisor::~Supervisor() {
  machine_.reset();
  if (listener_) unlink(home_.supervisor_socket(id_).c_str());
  // It has yet to print its last line.
  if (remover_ && callers_.empty() && !has_passed(end_by_)) remover_->wait();
}

void Supervisor::run() {
  while (machine_ || !callers_.empty()) {
    Poller poller;
    watch(poller);
    poller.wait();
    if (machine_) machine_->handle(poller);
    const GatewayLink::Change change = link_ ? link_->handle(poller) : GatewayLink::Change::kNone;
    if (change != GatewayLink::Change::kNone) {
      tell_all(
          "notice",
          change == GatewayLink::Change::kLost
              ? "the gateway has gone, so the sandbox has no network; start one with: exeat serve"
              : "the gateway is back, and the sandbox has its network again");
    }
    for (Caller& caller : callers_) {
      if (poller.readable(caller.line.fd())) serve(caller);
    }
    drop_gone_callers();
    if (poller.readable(listener_.get())) accept_caller();
    if (machine_ && machine_->has_stopped()) {
      end("failed", machine_
                        ->failure("the sandbox stopped before its command ended",
                                  "check whether the command shut it down")
                        .message);
    }
    keep_time();
  }
}

void Supervisor::watch(Poller& poller) const {
  if (machine_) machine_->watch(poller);
  if (link_) link_->watch(poller);
  poller.watch_readable(listener_.get());
  for (const Caller& caller : callers_) poller.watch_readable(caller.line.fd());
  for (const std::optional<Instant>& time :
       {idle_deadline(), end_of_life_, next_policing_, end_by_}) {
    poller.wake_at(time);
  }
  if (remover_) poller.wake_at(after(kPolicingInterval));
}

void Supervisor::accept_caller() {
  UniqueFd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket) {
    return std::this_thread::sleep_for(Duration(10));
  }  // Out of descriptors, most likely.
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kSendLimit, sizeof kSendLimit);
  if (machine_) callers_.push_back({.line = JsonLine(std::move(socket))});
}

void Supervisor::serve(Caller& caller) {
  caller.has_gone = !caller.line.fill();
  while (const std::optional<json::value> request = caller.line.take()) {
    const Result<Answer> answered = answer(caller, *request);
    if (answered) {
      caller.line.send(answered->body, answered->fd.get());
    } else {
      caller.line.send(json::object{{"error", as_text(answered.error().message)}});
    }
  }
}

void Supervisor::drop_gone_callers() {
  for (const Caller& caller : callers_) {
    if (caller.is_busy) busy_at_ = Instant::clock::now();
    // The gateway sees the lease end.
    if (caller.has_gone && caller.is_owner) machine_.reset();
    // Whoever halted the guest waits for the end of its connection, which is to come last.
    if (caller.has_gone && !machine_ && listener_) unlink(home_.supervisor_socket(id_).c_str());
  }
  const auto is_over = [this](const Caller& caller) {
    return caller.has_gone || (!machine_ && !caller.is_closer);
  };
  callers_.remove_if(is_over);
}

void Supervisor::keep_time() {
  if (!machine_) {
    end_of_life_ = next_policing_ = end_by_ = std::nullopt;
    return;
  }
  if (has_passed(end_of_life_)) {
    expire("lifetime",
           "the sandbox reached the end of its lifetime; raise --lifetime to give it longer");
  }
  if (has_passed(idle_deadline())) {
    expire("idle", "the sandbox was idle for too long; raise --idle-timeout to give it longer");
  }
  if (remover_ && !remover_->is_running()) retry_removal();
  if (has_passed(end_by_)) {
    return end(ending_, "the sandbox did not hand its files back, so it was ended without them");
  }
  if (!has_passed(next_policing_)) return;
  next_policing_ = after(kPolicingInterval);
  if (const std::string_view limit = machine_->guest().police(); !limit.empty()) {
    end(limit,
        fmt::format("the sandbox went far past its limit on {0}, so it was ended; raise --{0}",
                    limit));
  }
}

void Supervisor::expire(std::string_view reason, const std::string& words) {
  end_of_life_.reset();
  if (remover_) return;
  if (!end_by_) {
    ending_ = reason;
    last_words_ = words;
    end_by_ = after(kLongestClosing);
  }
  Program program = gateway_.remover(id_, ending_);
  program.descriptors = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  Result<Process> remover = Process::start(std::move(program));
  if (!remover) return end(reason, words);
  remover_.emplace(std::move(*remover));
}

// Files are worth waiting for, as when the vault is locked until a gateway starts.
void Supervisor::retry_removal() {
  remover_.reset();
  const bool has_closer = std::ranges::any_of(callers_, &Caller::is_closer);
  if (has_closer || (manifest_ && set_paused(true))) {
    end_of_life_ = after(kRetryInterval);
  } else {
    end_by_ = Instant::clock::now();
  }
}

void Supervisor::end(std::string_view reason, const std::string& words) {
  machine_.reset();
  if (!id_.empty()) gateway_.end(id_, reason);
  link_.reset();
  if (listener_) unlink(home_.supervisor_socket(id_).c_str());
  tell_all("stopped", words);
  callers_.clear();
}

void Supervisor::tell_all(std::string_view kind, std::string_view text,
                          const Caller* except) const {
  for (const Caller& caller : callers_) {
    if (&caller != except) caller.line.send(json::object{{kind, as_text(text)}});
  }
}

std::optional<Instant> Supervisor::idle_deadline() const {
  if (!idle_timeout_ || !machine_ || is_paused_ || end_by_ || facts_.is_null() ||
      std::ranges::any_of(callers_, &Caller::is_busy)) {
    return std::nullopt;
  }
  return busy_at_ + *idle_timeout_;
}

}  // namespace exeat::launcher
