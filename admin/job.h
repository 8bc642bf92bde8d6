#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "admin/child.h"
#include "admin/connection.h"
#include "admin/delegation.h"
#include "gateway/net/owned_set.h"

namespace exeat::admin {

// A delegated route's command, and how what it prints becomes the answer. It retires itself.
class Job final : public gateway::Retirable {
 public:
  Job(gateway::OwnedSet<Job>& jobs, Delegation command, Handle<Connection> connection,
      std::string actor)
      : jobs_(jobs),
        command_(std::move(command)),
        connection_(std::move(connection)),
        actor_(std::move(actor)) {}

  void start(gateway::EventLoop& loop, const Self& self);
  // The caller has read all that was written.
  void resume();
  // The caller has left. A command that only streams is killed; any other runs to its end.
  void abandon();

  Handle<Job> handle() { return handles_.handle(); }
  pid_t pid() const { return child_ ? child_->pid() : 0; }
  const std::string& actor() const { return actor_; }

 private:
  void on_bytes(Child::Stream stream, std::string_view bytes);
  void on_exit(int status);
  void begin_stream();
  void send(std::string_view bytes);
  Answer answer_for(int status);
  void finish(const std::function<void(Connection&)>& last_words);

  gateway::OwnedSet<Job>& jobs_;
  Delegation command_;
  Handle<Connection> connection_;
  std::string actor_;
  std::unique_ptr<Child> child_;
  std::string output_;
  std::string errors_;
  std::string report_;
  bool is_streaming_ = false;
  HandleSource<Job> handles_{*this};
};

// The last line that a command of exeat's has written on standard error, without our name.
std::string last_message(std::string_view errors);

}  // namespace exeat::admin
