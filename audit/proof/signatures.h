#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/files.h"
#include "audit/proof/verdict.h"
#include "audit/signature.h"

namespace exeat::audit {

// Judges the signed lines of a chain, as it is read.
//
// A signature vouches for all before it, as its gateway knew it. So it is enough to try the last
// one of each run and each key, and the others only to find where a fault begins.
class Signatures {
 public:
  // `trusted` is in base64. If it is empty, any key will do. The verdict must outlive this.
  Signatures(std::vector<std::string> trusted, Verdict& verdict);

  // For each line, once it is known to follow from the one before.
  std::optional<Fault> note(const Envelope& envelope, std::string_view line,
                            const std::string& file, uint64_t number);
  // Tries what has been put off.
  std::optional<Fault> settle();
  // These come after that. `end` is the place of the last record.
  std::optional<Fault> judge_folder(const std::optional<Head>& head, const std::string& folder,
                                    const Place& end);
  std::optional<Fault> judge_excerpt(const Place& end) const;

  // The last record that a signed one says has expired.
  uint64_t expired_seq() const { return expired_seq_; }

 private:
  struct Pending {
    uint64_t seq = 0;
    std::string line;
    Place place;
  };

  bool accept_key(std::string_view key);
  Fault unsigned_end(const Place& end, std::string_view cause) const;

  std::vector<std::string> trusted_;
  Verdict& verdict_;
  std::vector<Pending> pending_;
  uint64_t expired_seq_ = 0;
};

}  // namespace exeat::audit
