#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "audit/proof/verdict.h"
#include "base/result.h"

namespace exeat::audit {

// The checkpoints that witnesses have kept, to hold a log to.
class Testimony {
 public:
  // Each file has them one to a line, in any order, among any other lines.
  static Result<Testimony> read(const std::vector<std::string>& files);
  // Fails if a checkpoint there is not as it was signed, so that a damaged copy accuses no sound
  // log. It is slow, and needless for those that the log has too.
  static Result<> check_signatures(const std::vector<std::string>& files);

  // As Trust::fleet.
  void expect(std::set<std::string> fleet) { fleet_ = std::move(fleet); }
  bool empty() const { return statements_.empty(); }

  // For each record, in order. `verdict.last` is that record.
  std::optional<Fault> compare(Verdict& verdict, const std::string& file, uint64_t number);
  // `end` is the place of the last record.
  std::optional<Fault> judge_end(const Verdict& verdict, const Place& end) const;

 private:
  // Who signed, and for which log.
  struct Source {
    std::string gateway;
    std::string key;
    std::string first_time;
  };
  struct Statement {
    Link link;
    size_t source = 0;
  };

  void add(std::string_view checkpoint);

  std::set<std::string> fleet_;
  std::vector<Source> sources_;
  // By `seq`.
  std::vector<Statement> statements_;
  size_t next_ = 0;
};

}  // namespace exeat::audit
