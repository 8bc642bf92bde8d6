#pragma once

#include <string>
#include <string_view>

namespace exeat::launcher {

// Listens to what a guest and its monitor print. It is untrusted, so little of it is kept.
class Console {
 public:
  static constexpr size_t kMaxLine = 200;

  void add(std::string_view bytes);

  bool agent_is_ready() const { return ready_; }
  // Why the guest may have stopped, fit to print: a panic, else the last line. May be empty.
  std::string last_words() const;

 private:
  void end_line();

  std::string line_;
  std::string last_;
  bool panicked_ = false;
  bool ready_ = false;
};

}  // namespace exeat::launcher
