// What callers can ask of a supervisor. One of an earlier release may still run, so a request
// keeps its meaning.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/random.h"
#include "base/result.h"
#include "base/unix_socket.h"
#include "sandbox-launcher/channel/channel.h"
#include "sandbox-launcher/supervisor/supervisor.h"

namespace exeat::launcher {
namespace {

std::optional<Duration> duration_at(const json::value& request, std::string_view key) {
  const std::optional<int64_t> milliseconds = integer_at(request, key);
  return milliseconds ? std::optional(Duration(*milliseconds)) : std::nullopt;
}

}  // namespace

Result<Supervisor::Answer> Supervisor::answer(Caller& caller, const json::value& request) {
  const std::string_view what = view_at(request, "do");
  if (!machine_ || (end_by_ && !caller.is_closer && what != "close" && what != "describe")) {
    return fail(
        "the sandbox is being removed; if that was cut short, finish it with: exeat sandbox rm {}",
        id_);
  }
  if (facts_.is_null() && !caller.is_owner) {
    return fail("the sandbox is still starting; try again in a moment");
  }
  Answer answer;
  if (what == "describe") {
    answer.body = {{"facts", facts_}, {"paused", is_paused_}};
    answer.fd = UniqueFd(fcntl(manifest_.get(), F_DUPFD_CLOEXEC, 0));
  } else if (what == "dial") {
    if (is_paused_) {
      return fail("the sandbox is paused; let it go on with: exeat sandbox resume {}", id_);
    }
    caller.is_busy = true;
    answer.fd = EXEAT_TRY(network_.dial());
  } else if (what == "assign") {
    EXEAT_TRY(assign(request));
  } else if (what == "settle") {
    settle(caller, request);
  } else if (what == "pause" || what == "resume") {
    EXEAT_TRY(set_paused(what == "pause"));
  } else if (what == "save") {
    caller.is_busy = true;
    EXEAT_TRY(save(text_at(request, "folder")));
  } else if (what == "close") {
    EXEAT_TRY(close(caller));
  } else if (what == "reopen" && caller.is_closer) {
    caller.is_closer = false;
    end_by_.reset();
  } else if (what == "halt" && caller.is_closer) {
    machine_.reset();
  } else {
    return fail(
        "the sandbox's supervisor is of another release; remove the sandbox, and make a new one");
  }
  return answer;
}

Result<> Supervisor::assign(const json::value& request) {
  id_ = text_at(request, "id");
  patience_ = duration_at(request, "patience").value_or(Duration());
  idle_timeout_ = duration_at(request, "idle_timeout");
  const std::string path = home_.supervisor_socket(id_);
  EXEAT_TRY(make_private_folders(parent_folder(path)));
  listener_ = EXEAT_TRY(listen_unix(path));
  return link_.emplace(gateway_, network_, id_).attach();
}

void Supervisor::settle(Caller& caller, const json::value& request) {
  const json::value* const facts = member(request, "facts");
  facts_ = facts != nullptr ? *facts : json::object();
  manifest_ = caller.line.take_fd();
  end_of_life_ = after(duration_at(request, "lifetime"));
  caller.is_owner = !flag_at(request, "stay");
}

Result<> Supervisor::set_paused(bool is_paused) {
  if (is_paused == is_paused_) return {};
  EXEAT_TRY(is_paused ? machine_->guest().pause() : machine_->guest().resume());
  is_paused_ = is_paused;
  busy_at_ = Instant::clock::now();
  if (is_paused || !backend_.traits().is_vm()) return {};
  // Its clock stood still. A guest that does not listen is left with the wrong time.
  Channel channel(EXEAT_TRY(network_.dial()), patience_);
  static_cast<void>(channel.apply({.clock = wall_now(), .entropy = random_bytes(kEntropySize)}));
  return {};
}

Result<> Supervisor::save(const std::string& folder) {
  const bool was_paused = is_paused_;
  EXEAT_TRY(set_paused(true));
  Result<> saved = machine_->guest().save(folder);
  EXEAT_TRY(set_paused(was_paused));
  return saved;
}

// From here on only this caller is served, and no gateway gets the sandbox's sockets again.
Result<> Supervisor::close(Caller& caller) {
  if (caller.is_closer) return {};
  if (std::ranges::any_of(callers_, &Caller::is_closer)) {
    return fail("the sandbox is being removed already; wait for that");
  }
  caller.is_closer = true;
  if (link_) link_->give_up();
  if (!end_by_) {
    ending_ = "removed";
    last_words_ = "the sandbox was removed before its command ended";
    end_by_ = after(kLongestClosing);
  }
  tell_all("stopped", last_words_, &caller);
  // The owner leaves the rest to the closer.
  for (Caller& other : callers_) other.is_owner = other.is_owner && &other == &caller;
  return {};
}

}  // namespace exeat::launcher
