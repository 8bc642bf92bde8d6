#pragma once

#include <csignal>
#include <optional>
#include <utility>

#include "base/byte_queue.h"
#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/channel/poller.h"
#include "sandbox-launcher/guest/child.h"

namespace exeat::launcher::guest {

// A command that has started. What it leaves running may go on writing to its streams, so the job
// lasts until they close, and drops what comes after the exit.
class Job {
 public:
  // Frames go to `outgoing`, which must outlive the job.
  Job(Child child, const Guard::Counts& counts, ByteQueue& outgoing)
      : child_(std::move(child)), counts_(counts), outgoing_(outgoing) {}

  Result<> obey(const Frame& frame);
  void watch(Poller& poller) const;
  void handle(const Poller& poller);

  pid_t pid() const { return child_.pid; }
  void note_limits(const Guard::Counts& counts);
  void note_exit(int status) { status_ = status; }
  void kill_command() const { send_signal(SIGKILL); }
  // Nobody listens any more.
  void let_go();

  bool is_heard() const { return is_heard_; }
  bool is_over() const { return !is_heard_ && !child_.output && !child_.errors; }

 private:
  void send_signal(int signal) const;
  void feed_input();
  // False if there was nothing to read.
  bool forward(UniqueFd& stream, FrameType type);
  void report_exit_once_drained();

  Child child_;
  Guard::Counts counts_;
  ByteQueue& outgoing_;
  ByteQueue input_;
  bool input_ended_ = false;
  std::optional<int> status_;
  size_t forwarded_since_exit_ = 0;
  bool is_heard_ = true;
};

}  // namespace exeat::launcher::guest
