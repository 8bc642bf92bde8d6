// What workers may ask of the control thread.

#include <string>
#include <string_view>
#include <utility>

#include "base/diagnostics.h"
#include "gateway/gateway.h"

namespace exeat::gateway {

Registrar Gateway::registrar() {
  Registrar registrar;
  registrar.enrol = [this](const std::string& key, auto done) {
    loop_.post([this, key, done = std::move(done)] {
      sandboxes_.register_by_address(key);
      done();
    });
  };
  registrar.enrol_claimed = [this](const Claims& claims, auto done) {
    loop_.post([this, claims, done = std::move(done)] {
      sandboxes_.register_by_claims(claims);
      done();
    });
  };
  registrar.spend = [this](const std::string& id, const std::string& credential, auto done) {
    loop_.post(
        [this, id, credential, done = std::move(done)] { done(grants_.spend(id, credential)); });
  };
  registrar.watch_budgets = [this](std::shared_ptr<const Sandbox> sandbox) {
    loop_.post([this, sandbox = std::move(sandbox)] { budget_saver_.watch(sandbox); });
  };
  registrar.save_names = [this](const std::string& key) {
    loop_.post([this, key] { name_saver_.save(key); });
  };
  registrar.mark = [this](const std::string& id, policy::Marks marks, const Cause& cause,
                          auto done) {
    loop_.post([this, id, marks, cause, done = std::move(done)] { mark(id, marks, cause, done); });
  };
  registrar.revoke = [this](const std::string& id, const Cause& cause) {
    loop_.post([this, id, cause] {
      if (const Result<> ended = sandboxes_.revoke_for(id, cause); !ended) {
        report(ended.error().message);
      }
    });
  };
  registrar.ask = [this](Petition petition, auto done) {
    loop_.post([this, petition = std::move(petition), done = std::move(done)]() mutable {
      approvals_.ask(std::move(petition), std::move(done));
    });
  };
  registrar.withdraw = [this](const std::string& id, std::string_view why) {
    loop_.post([this, id, why] { approvals_.withdraw(id, why); });
  };
  registrar.catch_up = [this](auto done) { loop_.post(std::move(done)); };
  return registrar;
}

}  // namespace exeat::gateway
