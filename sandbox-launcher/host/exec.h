#pragma once

#include <csignal>
#include <string>
#include <vector>

// Steps between fork and exec, on the host and in the guest.
namespace exeat::launcher {

// As execve takes them. Valid while `texts` is unchanged.
inline std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A program inherits which signals are ignored or blocked.
inline void reset_signals() {
  for (int number = 1; number < NSIG; ++number) static_cast<void>(signal(number, SIG_DFL));
  sigset_t none{};
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace exeat::launcher
