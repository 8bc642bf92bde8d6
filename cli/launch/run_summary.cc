#include "cli/launch/run_summary.h"

#include <set>

#include "audit/find/search.h"
#include "base/json.h"

namespace exeat::cli {
namespace {

class Tally {
 public:
  void add(const json::value& record) {
    const std::string type = text_at(record, "type");
    const bool denied = text_at(record, "decision") == "deny";
    if (type == "request" && !denied) {
      ++allowed_;
      if (const std::string name = text_at(record, "credential"); !name.empty()) used_.insert(name);
    }
    if (denied) ++denied_;
    // The rules let it go, and a later check stopped it.
    if (type == "result" && denied) --allowed_;
    if (type == "denials") denied_ += integer_at(record, "count").value_or(0);
  }

  std::string text() const {
    return fmt::format("{} allowed, {} denied, {} credential{} used", allowed_, denied_,
                       used_.size(), used_.size() == 1 ? "" : "s");
  }

 private:
  int64_t allowed_ = 0;
  int64_t denied_ = 0;
  std::set<std::string> used_;
};

}  // namespace

Result<std::string> summarize_sandbox(const Home& home, const std::string& id, WallTime since) {
  Tally tally;
  const auto count = [&](std::string_view line) -> Result<> {
    tally.add(EXEAT_TRY(parse_json(line)));
    return {};
  };
  EXEAT_TRY(audit::search(home.audit(), {.sandbox = id, .since = since}, count));
  return tally.text();
}

}  // namespace exeat::cli
