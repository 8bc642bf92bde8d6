#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "audit/log.h"
#include "store/fleet.h"

namespace exeat::audit {

using Hold = store::HoldRow;

// Legal holds. While there is one, nothing expires and nothing is erased. Any thread may call.
class Holds : Pinned {
 public:
  // They are kept in `fleet`, or without one in the log's folder.
  explicit Holds(Log& log, store::Fleet* fleet = nullptr) : log_(log), fleet_(fleet) {}

  // Moves those in the folder to the fleet.
  Result<> hand_over();

  Result<std::vector<Hold>> list() const;
  Result<Hold> place(const std::string& name, const std::string& reason, const std::string& actor);
  Result<Hold> release(const std::string& name, const std::string& actor);

  // Runs `destroy` unless there is a hold, and lets none be placed meanwhile. Gives that hold's
  // name, or else nothing. If the holds cannot be read, that is an error and nothing is run.
  Result<std::optional<std::string>> unless_held(const std::function<Result<>()>& destroy);

 private:
  std::string path() const { return log_.folder() + "/holds.json"; }
  Result<std::vector<Hold>> read() const;
  Result<> write(const std::vector<Hold>& holds) const;
  Result<> record(std::string_view action, const Hold& hold, const std::string& actor);

  Log& log_;
  store::Fleet* fleet_;
  std::mutex mutex_;
};

}  // namespace exeat::audit
