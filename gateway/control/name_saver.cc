#include "gateway/control/name_saver.h"

#include <utility>

#include "base/diagnostics.h"

namespace exeat::gateway {

NameSaver::NameSaver(EventLoop& loop, Registry& registry, Workers& workers)
    : registry_(registry), workers_(workers), rest_(loop, [this] { save_all(); }) {}

void NameSaver::save(const std::string& sandbox) {
  waiting_.insert(sandbox);
  if (!is_resting_) save_all();
}

void NameSaver::save_all() {
  is_resting_ = !waiting_.empty();
  for (Registry::Entry* const entry : registry_.entries_among(std::exchange(waiting_, {}))) {
    const Result<std::string> names = workers_.take_names(*entry);
    const Result<> saved = names ? registry_.save_names(*entry, *names) : Result<>();
    if (!saved) report(saved.error().message);
  }
  if (is_resting_) rest_.start(std::chrono::seconds(1));
}

}  // namespace exeat::gateway
