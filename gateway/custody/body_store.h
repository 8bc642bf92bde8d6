#pragma once

#include <map>
#include <mutex>
#include <string>

#include "audit/keep/holds.h"
#include "base/json.h"
#include "gateway/exchange/kept_bodies.h"
#include "vault/vault.h"

namespace exeat::gateway {

// How the vault's owner of each sandbox's key for its bodies begins.
constexpr std::string_view kBodyKeyOwner = "system:bodies:";

// Captured bodies: a file for each exchange in bodies/DAY/SANDBOX/, sealed with a key of that
// sandbox. The chain holds only the hash of the sealed file, so erasing leaves it whole and tells
// nothing. Any thread may call.
class BodyStore : Pinned {
 public:
  // `gateway` is empty without a fleet.
  BodyStore(audit::Log& log, vault::Vault& vault, audit::Holds& holds, std::string gateway = {})
      : log_(log), vault_(vault), holds_(holds), gateway_(std::move(gateway)) {}

  // A file that cannot be written is recorded as lost. It fails if that cannot be done either.
  Result<> keep(const KeptBodies& kept);

  // Of a request's id. Absent if there is none. It is recorded before anything is given out.
  Result<std::optional<json::value>> read(const std::string& id, const std::string& actor);

  // Destroys the key and the files of the sandbox with this id, and says how many there were.
  // Exchanges that it has begun by now leave none. It takes time, so it is not for a loop.
  Result<uint64_t> erase(const std::string& sandbox, const std::string& actor);
  // The same for the days that ended before `time`. Under a hold it does nothing.
  Result<> expire(WallTime time);
  // The start of the oldest day that has any.
  std::optional<WallTime> oldest_day() const;

 private:
  std::string folder() const { return log_.folder() + "/bodies"; }
  Result<std::string> store(const KeptBodies& kept, const json::object& bodies);
  SecretRef key_of(const std::string& sandbox) const;
  Result<Secret> key_for(const std::string& sandbox);
  Result<> expire_day(const std::string& day);

  audit::Log& log_;
  vault::Vault& vault_;
  audit::Holds& holds_;
  const std::string gateway_;

  // Keeps a key and its files in step. It is taken after that of the holds.
  std::mutex files_mutex_;
  // When each sandbox was last erased.
  std::map<std::string, WallTime> erased_;
};

}  // namespace exeat::gateway
