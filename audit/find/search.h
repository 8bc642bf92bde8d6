#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"

namespace exeat::store {
class Fleet;
}

// Reading the log. Nothing here writes or takes a lock, so it works while a gateway runs.
namespace exeat::audit {

// For Query::decision: the requests that went only because their profile observes.
constexpr std::string_view kObserved = "observed";

struct Label {
  std::string name;
  std::optional<std::string> value;
};

// A record must match every member that is set.
struct Query {
  // A sandbox's id or name.
  std::string sandbox;
  // In any letter case.
  std::string host;
  // "allow", "deny" or kObserved.
  std::string decision;
  std::optional<WallTime> since;
  // Before this.
  std::optional<WallTime> until;
  // The records that name this user, and all those of the user's sandboxes.
  std::string user;
  // The records of sandboxes that have each of these. A label with no value may have any.
  std::vector<Label> labels;
  std::string credential;
  // Any of these.
  std::vector<std::string> types;
  // Of a request or a command.
  std::string id;
  // Anywhere in the record.
  std::string text;
  // The visitor parses each line and leaves out what is no JSON, so that need not be done twice.
  bool parses_itself = false;
  // Unless `types` asks for them.
  bool hides_checkpoints = false;
  // Reads every line, whatever the index says.
  bool distrusts_index = false;
};

// Where records are read from: a home's folder, and the copies of its fleet's other gateways.
struct Logs {
  Logs(std::string own, store::Fleet* others = nullptr) : folder(std::move(own)), fleet(others) {}

  std::string folder;
  // May be null.
  store::Fleet* fleet;
};

// Gets a record as it is stored, without its line end; `line` is valid during the call. An error
// ends the search.
using Visitor = std::function<Result<>(std::string_view line)>;

// Visits the records that match, oldest first. Fails if the folder holds no log.
// Lines that are not records are left out, with a warning on standard error.
Result<> search(const Logs& logs, const Query& query, const Visitor& visit);

// As search(), and then goes on with new records. Whenever it has read all there is it calls
// `wait`, which pauses, and returns false to stop.
Result<> follow(const Logs& logs, const Query& query, const Visitor& visit,
                const std::function<bool()>& wait);

}  // namespace exeat::audit
