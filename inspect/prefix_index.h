#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/pinned.h"
#include "inspect/catalogue.h"
#include "inspect/literal_set.h"
#include "inspect/vectorscan.h"

namespace exeat::inspect {

// Finds many literals where a token could start with them.
//
// The literals that lead into a long run of digits are looked for only at such runs, and the few
// others in all of the text.
class PrefixIndex : Pinned {
 public:
  static constexpr size_t kShortest = LiteralSet::kShortest;

  struct Literal {
    std::string text;
    bool any_case = false;
    // How many base64 digits are sure to follow it in a token.
    size_t digits_after = 0;
  };

  PrefixIndex(const std::vector<Literal>& literals, Engine engine);

  // Replaces `hits` with those that start within `starts`.
  // An id is a position in `literals`. The hits of one literal are in order.
  void find(const Window& window, Span starts, std::vector<Candidate>& hits) const;

 private:
  LiteralSet at_runs_;
  LiteralSet anywhere_;
  // The bytes with which a literal's lead can end.
  std::bitset<256> joints_;
};

}  // namespace exeat::inspect
