#pragma once

#include <memory>
#include <optional>
#include <string>

#include "gateway/control/secrets.h"
#include "gateway/net/event_loop.h"
#include "vault/broker/login.h"

namespace exeat::gateway {

// One person's sign-in to an OAuth server, from its start to the token in the vault. Letting go of
// it gives the sign-in up. Belongs to the control thread.
class Login : public std::enable_shared_from_this<Login>, Pinned {
 public:
  struct Wish {
    std::string credential;
    std::string user;
    bool by_device = false;
    // Used unless the config names one.
    std::string redirect_url;
    std::string actor;
  };

  struct Parts {
    EventLoop& loop;
    vault::Broker& broker;
    Secrets& secrets;
  };

  struct Progress {
    // Where the person goes; empty until that is known. By device flow, they also need the code.
    std::string url;
    std::string code;
    // Empty for the device flow.
    std::string redirect_url;
    std::optional<Result<>> outcome;
  };

  static Result<std::shared_ptr<Login>> start(const Parts& parts, const config::Snapshot& config,
                                              Wish wish);
  Login(const Parts& parts, std::shared_ptr<const vault::Recipe> recipe, Wish wish);

  const Progress& progress() const { return progress_; }
  // Takes the query that the browser came back with, if that belongs to this sign-in.
  Result<> answer(const std::string& query);

 private:
  using Work = std::function<Result<vault::SignedIn>(vault::Minting&)>;

  const vault::OAuth2& oauth() const { return std::get<vault::OAuth2>(recipe_->provider); }
  Result<> start_by_device();
  Result<> run(Work work);
  Result<> store(Result<vault::SignedIn> signed_in);

  Parts parts_;
  std::shared_ptr<const vault::Recipe> recipe_;
  Wish wish_;
  std::shared_ptr<const vault::CodeLogin> awaited_code_;
  Progress progress_;
};

}  // namespace exeat::gateway
