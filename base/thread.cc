#include "base/thread.h"

#include <pthread.h>

#include <csignal>

namespace exeat {

std::jthread start_thread(const char* name, std::function<void(const std::stop_token&)> work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  // Naming another thread takes a file in /proc.
  std::jthread thread([name, work = std::move(work)](const std::stop_token& stopping) {
    pthread_setname_np(pthread_self(), name);
    work(stopping);
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

}  // namespace exeat
