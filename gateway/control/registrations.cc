#include "gateway/control/registrations.h"

#include <utility>

namespace exeat::gateway {

void Registrations::add(Sandboxes::Application application, Done done) {
  applications_.push_back(std::move(application));
  waiting_.push_back(std::move(done));
  due_.schedule();
}

void Registrations::settle() {
  if (waiting_.empty()) return;
  const std::vector<Done> waiting = std::exchange(waiting_, {});
  const std::vector<Result<Sandboxes::Registered>> outcomes =
      sandboxes_.register_by_token(std::exchange(applications_, {}));
  for (size_t i = 0; i < waiting.size(); ++i) waiting[i](outcomes[i]);
}

}  // namespace exeat::gateway
