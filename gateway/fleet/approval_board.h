#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gateway/fleet/seat.h"
#include "gateway/identity/petition.h"
#include "vault/vault.h"

namespace exeat::gateway {

// Where a fleet's gateways post the requests that they hold, and anybody's answer. Both are sealed,
// since a request's preview has its headers and the start of its body.
class ApprovalBoard : Pinned {
 public:
  struct Answer {
    Ruling ruling;
    bool is_for_sandbox = false;
  };

  struct Notice {
    std::string gateway;
    Asking asking;
    std::optional<Answer> answer;
  };

  ApprovalBoard(Seat seat, vault::Vault& vault) : seat_(std::move(seat)), vault_(vault) {}

  bool is_ours(const Notice& notice) const { return notice.gateway == seat_.id; }

  Result<> post(const Asking& asking);
  // False if it is gone, or somebody has answered first.
  Result<bool> answer(const Asking& asking, const Answer& answer);
  Result<> take_down(const std::string& id) const { return seat_.fleet->remove_approval(id); }
  // All of them without `ids`. Those that do not open are left out.
  Result<std::vector<Notice>> read(const store::Keys* ids);

 private:
  Result<const Secret*> key();

  Seat seat_;
  vault::Vault& vault_;
  Secret key_;
};

}  // namespace exeat::gateway
