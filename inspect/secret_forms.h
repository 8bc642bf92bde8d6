#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/secret.h"
#include "inspect/match.h"

namespace exeat::inspect {

// A longer secret is matched in equal pieces, each on its own. That bounds both the work for one
// candidate and the bytes that a stream has to hold back.
constexpr size_t kMaxPieceBytes = 512;

// One spelling of a secret, or of a piece of it.
struct Needle {
  Secret bytes;
  const Detector* detector = nullptr;
  // In base64, whether the neighbouring character mixes bits of the secret with others.
  bool shares_before = false;
  bool shares_after = false;
  // Lower case gives up entropy, so it counts only where the original case has been lost.
  bool lower_cased = false;
};

// Adds each spelling that is not a matter of escapes: those are undone in the text instead,
// because no two encoders escape the same characters.
void add_needles(std::string_view secret, const Detector& detector, std::vector<Needle>& needles);

void drop_repeated_needles(std::vector<Needle>& needles);

// For a needle that has been found at `span` of `text`. Its bytes are not looked at.
void add_match(Span span, const Needle& needle, std::string_view text, std::vector<Match>& matches);

}  // namespace exeat::inspect
