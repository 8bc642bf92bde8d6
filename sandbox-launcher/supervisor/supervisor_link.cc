#include "sandbox-launcher/supervisor/supervisor_link.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include "sandbox-launcher/channel/poller.h"

namespace exeat::launcher {
namespace {

Error gone() { return fail("the sandbox's supervisor has gone; see how it ended with: exeat log"); }

json::value milliseconds(std::optional<Duration> duration) {
  return duration ? json::value(duration->count()) : json::value();
}

}  // namespace

Result<SupervisorLink::Welcome> SupervisorLink::await_welcome() {
  const json::value welcome = EXEAT_TRY(await_answer({}));
  return Welcome{static_cast<pid_t>(integer_at(welcome, "pid").value_or(0)),
                 text_at(welcome, "key"), text_at(welcome, "start"), texts_at(welcome, "notes"),
                 text_at(welcome, "authorities")};
}

Result<> SupervisorLink::assign(const std::string& id, const Terms& terms) {
  EXEAT_TRY(call({{"do", "assign"},
                  {"id", id},
                  {"patience", milliseconds(terms.patience)},
                  {"idle_timeout", milliseconds(terms.idle_timeout)}}));
  return {};
}

Result<> SupervisorLink::settle(const json::value& facts, const UniqueFd& manifest,
                                const Terms& terms, bool stays) {
  EXEAT_TRY(call({{"do", "settle"},
                  {"facts", facts},
                  {"lifetime", milliseconds(terms.lifetime)},
                  {"stay", stays}},
                 manifest.get()));
  return {};
}

Result<SupervisorLink::Description> SupervisorLink::describe(std::optional<Duration> patience) {
  const json::value answer = EXEAT_TRY(call({{"do", "describe"}}, -1, after(patience)));
  const json::value* const facts = member(answer, "facts");
  return Description{facts != nullptr ? *facts : json::value(), line_.take_fd(),
                     flag_at(answer, "paused")};
}

Result<UniqueFd> SupervisorLink::dial() {
  EXEAT_TRY(call({{"do", "dial"}}));
  return line_.take_fd();
}

Result<> SupervisorLink::set_paused(bool is_paused) {
  EXEAT_TRY(call({{"do", is_paused ? "pause" : "resume"}}));
  return {};
}

Result<> SupervisorLink::save(const std::string& folder) {
  EXEAT_TRY(call({{"do", "save"}, {"folder", folder}}));
  return {};
}

Result<> SupervisorLink::close() {
  EXEAT_TRY(call({{"do", "close"}}));
  return {};
}

Result<> SupervisorLink::reopen() {
  EXEAT_TRY(call({{"do", "reopen"}}));
  return {};
}

void SupervisorLink::halt() const { line_.send(json::object{{"do", "halt"}}); }

void SupervisorLink::leave() {
  shutdown(fd(), SHUT_WR);
  while (line_.receive()) {
  }
  if (child_ > 0) waitpid(std::exchange(child_, 0), nullptr, 0);
}

void SupervisorLink::listen() {
  const bool is_open = line_.fill();
  while (const std::optional<json::value> message = line_.take()) take_news(*message);
  if (!is_open && !stopped_) stopped_ = gone();
}

Result<json::value> SupervisorLink::call(const json::object& request, int fd,
                                         std::optional<Instant> deadline) {
  if (stopped_) return *stopped_;
  // If it has gone, its last words are still to be read.
  line_.send(request, fd);
  return await_answer(deadline);
}

Result<json::value> SupervisorLink::await_answer(std::optional<Instant> deadline) {
  while (const std::optional<json::value> message = line_.receive(deadline)) {
    if (take_news(*message)) continue;
    if (stopped_) break;
    if (member(*message, "error") != nullptr) return Error{text_at(*message, "error")};
    // News that came with the answer would otherwise wait for the next bytes.
    while (const std::optional<json::value> news = line_.take()) take_news(*news);
    return *message;
  }
  if (!stopped_) stopped_ = gone();
  return *stopped_;
}

bool SupervisorLink::take_news(const json::value& message) {
  if (member(message, "notice") != nullptr) {
    notices_.push_back(text_at(message, "notice"));
  } else if (member(message, "stopped") != nullptr) {
    stopped_ = Error{text_at(message, "stopped")};
  } else {
    return false;
  }
  return true;
}

}  // namespace exeat::launcher
