#pragma once

#include <string>
#include <unordered_map>

#include "audit/proof/verdict.h"

namespace exeat::audit {

// Notes in a verdict the crashes that a log shows, and the requests that have no result.
class Interruptions {
 public:
  explicit Interruptions(Verdict& verdict) : verdict_(verdict) {}

  // For each record, in order.
  void note(const Envelope& envelope, std::string_view line);
  // At the end, and wherever no result can come any more.
  void give_up_open_requests();

 private:
  void note_checkpoint(const Envelope& envelope, std::string_view line);
  void note_repair(const Envelope& envelope, std::string_view line);
  void add(Restart restart);

  Verdict& verdict_;
  uint64_t checkpoint_seq_ = 0;
  uint64_t closed_seq_ = 0;
  // The `seq` of each, by its id.
  std::unordered_map<std::string, uint64_t> open_;
};

}  // namespace exeat::audit
