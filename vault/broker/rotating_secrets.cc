#include "vault/broker/rotating_secrets.h"

namespace exeat::vault {
namespace {

// A server may honour a former token for a moment, so a few are still masked.
constexpr uint32_t kKeptVersions = 3;

}  // namespace

RotatingSecrets::Turn::Turn(RotatingSecrets& secrets, SecretRef ref)
    : secrets_(secrets), ref_(std::move(ref)) {
  std::unique_lock lock(secrets_.mutex_);
  secrets_.turn_ended_.wait(lock, [this] { return secrets_.taken_.insert(ref_).second; });
}

RotatingSecrets::Turn::~Turn() {
  const std::scoped_lock lock(secrets_.mutex_);
  secrets_.taken_.erase(ref_);
  secrets_.turn_ended_.notify_all();
}

Result<> RotatingSecrets::Turn::catch_up() {
  std::unique_lock lock(secrets_.mutex_);
  const auto unsaved = secrets_.unsaved_.extract(ref_);
  lock.unlock();
  return unsaved ? replace(unsaved.mapped(), unsaved.mapped().value.reveal()) : Result<>();
}

Result<> RotatingSecrets::Turn::replace(const SecretVersion& used, std::string_view next) {
  Secret value(next);
  const Deposit deposit{ref_, &value, used.expires, kKeptVersions, used.version};
  const Result<std::vector<uint32_t>> added = secrets_.vault_.put_all({&deposit, 1}, wall_now());
  if (added) {
    if (!added->empty()) secrets_.stored_(ref_, added->front());
    return {};
  }
  const std::scoped_lock lock(secrets_.mutex_);
  secrets_.unsaved_[ref_] = {used.version, std::move(value), used.expires};
  return fail("the new refresh token cannot be stored: {}", added.error().message);
}

}  // namespace exeat::vault
