#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/match.h"
#include "inspect/secret_forms.h"

namespace exeat::inspect {

// What it takes to recognise a secret without having it. Whoever has this can test guesses, and
// learn at most the last 12 bytes of each piece in any quicker way.
struct Imprint {
  // One spelling.
  struct Trace {
    uint32_t size = 0;
    // A hash of its last 12 bytes, and a salted SHA-256 of them all.
    uint16_t anchor = 0;
    std::string digest;
    // As in Needle.
    bool shares_before = false;
    bool shares_after = false;
    bool lower_cased = false;
  };

  // It has no traces if the secret is too short to be looked for.
  static Imprint of(std::string_view secret);

  // Random, and the same for all that one process makes.
  std::string salt;
  std::vector<Trace> traces;
  uint32_t size = 0;
  // As in SecretSet and NeedleIndex.
  bool has_only_usual_bytes = true;
  bool looks_escaped = false;
  bool ends_in_runs = true;
};

// Finds secrets by their imprints. It must look at every place in a text, and so is several times
// slower than a NeedleIndex.
class ImprintIndex {
 public:
  // All must have one salt.
  void add(const Imprint& imprint, const Detector& detector);

  // As NeedleIndex's.
  void find(std::string_view text, size_t fresh, bool lower_cased, Found& found) const;
  void find(const Window& window, size_t fresh, bool lower_cased, Found& found) const;
  size_t longest() const { return longest_; }

 private:
  struct Known {
    Imprint::Trace trace;
    Needle needle;  // It has no bytes.
  };

  void search(std::string_view text, Span within, bool lower_cased, Found& found) const;
  void confirm(std::string_view text, size_t end, uint16_t anchor, bool lower_cased,
               Found& found) const;

  std::string salt_;
  std::vector<Known> known_;  // Sorted by anchor.
  std::bitset<UINT16_MAX + 1> anchors_;
  size_t longest_ = 0;
  bool ends_in_runs_ = true;
};

}  // namespace exeat::inspect
