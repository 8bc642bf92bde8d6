#include "gateway/net/poller.h"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <utility>

#include "base/diagnostics.h"

namespace exeat::gateway {
namespace {

int or_die(int outcome) {
  if (outcome >= 0) return outcome;
  die(fmt::format("cannot wait for events: {}; raise `ulimit -n` or fs.epoll.max_user_watches",
                  errno_text(errno)));
}

}  // namespace

Poller::Poller()
    : epoll_(or_die(epoll_create1(EPOLL_CLOEXEC))),
      bell_(or_die(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))),
      alarm_(or_die(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC))) {
  // Each ring is a new edge, so neither is ever read.
  for (UniqueFd* const own : {&bell_, &alarm_}) {
    epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.ptr = own}};
    or_die(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, own->get(), &event));
  }
}

void Poller::want(Interest& interest, uint32_t event, bool is_wanted) {
  interest.wanted = is_wanted ? interest.wanted | event : interest.wanted & ~event;
  if ((interest.wanted & ~interest.known_to_kernel) != 0) tell_kernel(interest);
}

void Poller::forget(Interest& interest) {
  interest.wanted = interest.known_to_kernel = 0;
  if (interest.is_added) or_die(epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, interest.fd, nullptr));
}

void Poller::tell_kernel(Interest& interest) {
  if (std::exchange(interest.known_to_kernel, interest.wanted) == interest.wanted) return;
  const int operation = std::exchange(interest.is_added, true) ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
  // A hang-up is reported unasked, and else would be in every turn.
  epoll_event event{.events = interest.wanted != 0 ? interest.wanted : EPOLLONESHOT,
                    .data = {.ptr = &interest}};
  or_die(epoll_ctl(epoll_.get(), operation, interest.fd, &event));
}

void Poller::set_alarm(Instant time) {
  // A time of zero would turn it off.
  const auto since_boot = std::max(time.time_since_epoch(), Instant::duration(1));
  const auto seconds = std::chrono::floor<std::chrono::seconds>(since_boot);
  const itimerspec when{.it_value = {seconds.count(), (since_boot - seconds).count()}};
  or_die(timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &when, nullptr));
}

void Poller::wake() { eventfd_write(bell_.get(), 1); }

void Poller::collect(bool may_sleep) {
  const int count =
      epoll_wait(epoll_.get(), events_.data(), kMostEventsInATurn, may_sleep ? -1 : 0);
  event_count_ = count < 0 && errno == EINTR ? 0 : or_die(count);
}

bool Poller::dispatch() {
  bool has_rung = false;
  for (const epoll_event event : std::span(events_).first(std::exchange(event_count_, 0))) {
    has_rung = has_rung || event.data.ptr == &alarm_;
    if (event.data.ptr == &alarm_ || event.data.ptr == &bell_) continue;
    Interest& interest = *static_cast<Interest*>(event.data.ptr);
    const bool is_broken = (event.events & (EPOLLERR | EPOLLHUP)) != 0;
    const uint32_t ready = is_broken ? interest.known_to_kernel : event.events;
    if ((ready & ~interest.wanted) != 0) tell_kernel(interest);
    if ((ready & interest.wanted & kWrite) != 0) interest.on_writable();
    if ((ready & interest.wanted & kRead) != 0) interest.on_readable();
  }
  return has_rung;
}

}  // namespace exeat::gateway
