#include "gateway/control/login.h"

#include <utility>

#include "base/text.h"
#include "gateway/identity/names.h"

namespace exeat::gateway {
namespace {

Result<std::shared_ptr<const vault::Recipe>> recipe_for(const config::Snapshot& config,
                                                        const Login::Wish& wish) {
  const auto found = config.credentials.find(wish.credential);
  if (found == config.credentials.end()) {
    return fail("the config has no credential '{}'; add it under `credentials`",
                printable(wish.credential));
  }
  const std::shared_ptr<const vault::Recipe>& recipe = found->second->recipe;
  const auto* const oauth = recipe ? std::get_if<vault::OAuth2>(&recipe->provider) : nullptr;
  if (oauth == nullptr || (!oauth->authorize_url && !oauth->device_url)) {
    return fail("nobody signs in to {}; that takes `type: oauth2` with authorize_url or device_url",
                wish.credential);
  }
  if (wish.by_device && !oauth->device_url) {
    return fail("{} has no device_url; add it, or leave --device out", wish.credential);
  }
  EXEAT_TRY(check_user_name(wish.user));
  if (recipe->is_personal != wish.user.empty()) return recipe;
  if (recipe->is_personal) {
    return fail("{} is personal; say whose it is with --user", wish.credential);
  }
  return fail("{} is shared by all; leave --user out, or give it `scope: personal`",
              wish.credential);
}

}  // namespace

Result<std::shared_ptr<Login>> Login::start(const Parts& parts, const config::Snapshot& config,
                                            Wish wish) {
  auto recipe = EXEAT_TRY(recipe_for(config, wish));
  auto login = std::make_shared<Login>(parts, std::move(recipe), std::move(wish));
  const vault::OAuth2& oauth = login->oauth();
  if (login->wish_.by_device || !oauth.authorize_url) {
    EXEAT_TRY(login->start_by_device());
    return login;
  }
  Progress& progress = login->progress_;
  progress.redirect_url =
      oauth.redirect_url ? oauth.redirect_url->to_string() : login->wish_.redirect_url;
  login->awaited_code_ = std::make_shared<const vault::CodeLogin>(oauth, progress.redirect_url);
  progress.url = login->awaited_code_->url();
  return login;
}

Login::Login(const Parts& parts, std::shared_ptr<const vault::Recipe> recipe, Wish wish)
    : parts_(parts), recipe_(std::move(recipe)), wish_(std::move(wish)) {}

Result<> Login::start_by_device() {
  const auto show = [&loop = parts_.loop, weak = weak_from_this()](std::string url,
                                                                   std::string code) {
    loop.post([weak, progress = Progress{std::move(url), std::move(code)}] {
      if (const auto login = weak.lock()) login->progress_ = progress;
    });
  };
  return run([oauth = oauth(), show, weak = weak_from_this()](vault::Minting& minting) {
    return vault::log_in_by_device(oauth, minting, show, [&weak] { return !weak.expired(); });
  });
}

Result<> Login::answer(const std::string& query) {
  if (!awaited_code_ || !awaited_code_->is_answered_by(query)) {
    return fail("that is not the answer to this sign-in");
  }
  return run([code = std::exchange(awaited_code_, nullptr), query](vault::Minting& minting) {
    return code->finish(query, minting);
  });
}

// People take their time, so each has a lane of its own.
Result<> Login::run(Work work) {
  const auto errand = [parts = parts_, weak = weak_from_this(),
                       work = std::move(work)](vault::Minting& minting) {
    const auto outcome = std::make_shared<Result<vault::SignedIn>>(work(minting));
    if (!*outcome) *outcome = parts.broker.clean(outcome->error(), minting);
    parts.loop.post([weak, outcome] {
      if (const auto login = weak.lock()) {
        login->progress_.outcome = login->store(std::move(*outcome));
      }
    });
  };
  if (parts_.broker.run(fmt::format("login:{}:{}", wish_.credential, wish_.user), {}, errand)) {
    return {};
  }
  return fail("the gateway is shutting down; try again");
}

// An earlier sign-in may have left the other kind of token, and for another account.
Result<> Login::store(Result<vault::SignedIn> signed_in) {
  vault::SignedIn got = EXEAT_TRY(std::move(signed_in));
  std::string name = recipe_->secret;
  std::string other = oauth().access_secret;
  if (!got.is_refresh_token) std::swap(name, other);
  const Secrets::Entry entry{name, std::move(got.token), got.expires};
  EXEAT_TRY(parts_.secrets.set({&entry, 1}, wish_.user, "signed_in", wish_.actor));
  if (!parts_.secrets.history(other, wish_.user)) return {};
  return parts_.secrets.remove(other, wish_.user, wish_.actor);
}

}  // namespace exeat::gateway
