#pragma once

#include <memory>
#include <mutex>

#include "base/spawn.h"
#include "gateway/channel/frame.h"
#include "gateway/channel/parcel.h"

namespace exeat::gateway {

// A child that starts programs for the key holder, which may not. They would inherit its
// confinement, and neither an operator's command nor a sandbox's launcher can live with that.
class Runner final : public Spawner {
 public:
  // Before the process has a second thread, or any key.
  static Result<std::unique_ptr<Runner>> fork_off(bool has_own_session);
  Runner(pid_t pid, UniqueFd socket);
  ~Runner() override;

  Result<pid_t, std::errc> start(const Spawning& spawning) override;
  std::optional<int> reap_if_ended(pid_t child) override;
  int reap(pid_t child) override;
  void kill(pid_t child, bool with_its_group) override;

 private:
  std::optional<int> exchange(const Parcel& parcel);

  const pid_t pid_;
  std::mutex mutex_;
  UniqueFd socket_;
  FrameReader reader_;
};

}  // namespace exeat::gateway
