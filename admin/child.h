#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/home.h"
#include "gateway/net/event_loop.h"

namespace exeat::admin {

// How to start another exeat for the same home.
struct Self {
  // It takes only the variables that hold no key.
  static Self of(const Home& home, const std::string& config_file);

  std::string program;
  // May be empty.
  std::string config_file;
  std::vector<std::string> environment;
};

// One of exeat's own commands, running beside an event loop.
class Child : Pinned {
 public:
  // The third is its descriptor 3, on which `sandbox exec --report` writes "started", and then why
  // its command has ended.
  enum class Stream : uint8_t { kOutput, kErrors, kReport };

  // Neither may destroy the child.
  struct Events {
    std::function<void(Stream, std::string_view)> on_bytes;
    // The last. A signal gives 128 and its number.
    std::function<void(int status)> on_exit;
  };

  // Nothing of the other streams comes before the report's first bytes, or its end.
  static Result<std::unique_ptr<Child>> start(gateway::EventLoop& loop, const Self& self,
                                              const std::vector<std::string>& arguments,
                                              std::string_view input, Events events);
  explicit Child(Events events) : events_(std::move(events)) {}
  // Kills it.
  ~Child();

  pid_t pid() const { return pid_; }
  void set_paused(bool paused);

 private:
  struct Reader {
    UniqueFd pipe;
    std::optional<gateway::Watch> watch;
  };

  void receive(Stream stream);
  int reap();

  Events events_;
  pid_t pid_ = 0;
  std::array<Reader, 3> readers_;
  bool has_begun_ = false;
  bool is_paused_ = false;
};

}  // namespace exeat::admin
