#include "gateway/control/removals.h"

#include <unistd.h>

#include "base/ascii.h"
#include "base/file.h"
#include "gateway/identity/registry.h"

namespace exeat::gateway {
namespace {

// After it, each line has a Kind, a space and a key.
constexpr std::string_view kRemovalsTitle = "exeat removals 1";
constexpr size_t kMaxRemovalsBytes = size_t{64} << 20U;
constexpr std::chrono::seconds kTimeBetweenTries{1};

Error unreadable_removals(const std::string& path) {
  return fail(
      "{} is damaged, or of a later release; remove it, and repeat the revocations and removals "
      "that the log shows while the store was away",
      path);
}

}  // namespace

Removals::Removals(EventLoop& loop, const Home& home, store::Store& store)
    : path_(home.unsaved_removals()), store_(store), timer_(loop, [this] {
        if (!settle()) timer_.start(kTimeBetweenTries);
      }) {}

Result<> Removals::load() {
  if (!path_exists(path_)) return {};
  const std::string text = EXEAT_TRY(read_file(path_, kMaxRemovalsBytes));
  std::string_view rest = text;
  if (take_until(rest, '\n') != kRemovalsTitle) return unreadable_removals(path_);
  while (!rest.empty()) {
    std::string_view line = take_until(rest, '\n');
    const std::string_view kind = take_until(line, ' ');
    if (kind.size() != 1 || line.empty()) return unreadable_removals(path_);
    owed_.insert({static_cast<Kind>(kind.front()), std::string(line)});
  }
  return settle();
}

Error Removals::owe(Kind kind, const std::string& key, std::string_view done, const Error& cause) {
  if (owed_.empty()) timer_.start(kTimeBetweenTries);
  if (owed_.insert({kind, key}).second || !is_saved_) is_saved_ = save().ok();
  std::string_view reservation = store_.fleet() != nullptr
                                     ? "only on this gateway until the database is back"
                                     : "the vault does not have that yet";
  if (!is_saved_) reservation = "that may not outlast a restart";
  return fail("{}, but {}: {}", done, reservation, cause.message);
}

Result<> Removals::settle() {
  if (owed_.empty()) return {};
  // The file stays whole meanwhile, since making one twice does no harm.
  for (; !owed_.empty(); owed_.erase(owed_.begin())) EXEAT_TRY(make(*owed_.begin()));
  unlink(path_.c_str());
  return {};
}

Result<> Removals::make(const Removal& removal) {
  const std::string& key = removal.key;
  const auto either_way = [](const Result<bool>& was_first) {
    return was_first ? Result<>() : was_first.error();
  };
  switch (removal.kind) {
    case Kind::kGrant: return either_way(store_.remove_grant(key));
    case Kind::kRule: return either_way(store_.remove_rule(key));
    case Kind::kToken: return store_.remove_token(key);
    case Kind::kRevocation: return either_way(store_.end_sandbox(key, wall_now(), "revoked"));
    case Kind::kExit: return either_way(store_.end_sandbox(key, wall_now(), "exited"));
    case Kind::kSandbox:
      EXEAT_TRY(store_.remove_secrets_of(secret_owner(key)));
      return store_.remove_sandbox(key);
  }
  return unreadable_removals(path_);
}

Result<> Removals::save() const {
  std::string text = fmt::format("{}\n", kRemovalsTitle);
  for (const auto& [kind, key] : owed_) {
    text += fmt::format("{} {}\n", static_cast<char>(kind), key);
  }
  return replace_file(path_, text, 0600);
}

}  // namespace exeat::gateway
