#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "policy/body/git_push.h"

// What the gateway says to git in the origin's place, or adds to what the origin says.
namespace exeat::policy {

// Whether the client has asked for an answer that can carry a refusal.
bool takes_report(const PushReader& push);
// Rejects every ref. git prints `reason` beside each, and `message` once. Both are one line.
std::string rejection_report(const PushReader& push, std::string_view reason,
                             std::string_view message);

// Adds `no-thin` to a receive-pack advertisement, so that git sends every delta with its base. One
// that is not understood passes unchanged.
class NoThinEditor {
 public:
  // Gives what may go on. The view is valid until the next call, and while `bytes` are.
  std::string_view feed(std::string_view bytes, bool last);

 private:
  // True once there is nothing more to wait for.
  bool edit();

  std::string start_;
  bool is_done_ = false;
};

}  // namespace exeat::policy
