#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "inspect/decode_bill.h"
#include "inspect/inspector.h"
#include "inspect/match.h"

namespace exeat::inspect {

// A match, placed in the stream of the layer that reports it.
struct Sighting {
  const Detector* detector = nullptr;
  Span span;
  bool can_mask = true;
  // Not zero for matches in an archive: how many they are. The span is then only near them.
  uint32_t packed = 0;
  // It only lengthens the mask of an earlier one.
  bool is_repeat = false;
};

using Sightings = std::vector<Sighting>;

void sort_by_start(Sightings& sightings);

struct SearchTerms {
  Inspector inspector;
  // With none, every detector applies and nothing is recorded.
  std::optional<Direction> direction;
  Part part = Part::kBody;
  // If null, the search has a bill of its own.
  DecodeBill* shared_bill = nullptr;
  bool opens_archives = false;
  bool may_be_form = false;
  bool is_lower_cased = false;
  // It goes on past what cannot be inspected.
  bool lists_all = false;
  // The next fragment is the last, so the layers need remember nothing of its end.
  bool is_ending = false;
};

// What all the layers of one stream share.
struct Search : SearchTerms, Pinned {
  explicit Search(const SearchTerms& terms);

  void switch_to(Inspector next);
  // Opens the bill for the next fragment.
  void receive(size_t size);
  std::optional<Action> action_for(const Detector& detector) const;
  // Records what could not be read. False if it is refused, which ends the search.
  bool note_unread(std::string_view name, std::string_view cause, Uninspectable refused_from);

  DecodeBill own_bill;
  DecodeBill& bill;
  // How far a window must look back. It never shrinks.
  size_t reach = 0;
  // As the detectors and secrets say.
  bool reads_spaces = false;
  uint32_t first_code_point = kNoCodePoint;
  bool needs_every_escape = false;

  // The fragment ends a message. An escape that it cuts short may go on in the next.
  bool ends_message = false;
  // How many candidates have been looked at.
  size_t effort = 0;
  size_t open_layers = 0;
  // From a layer past the limits to the one above it.
  bool is_too_deep = false;
  // The stream will not pass, and the layers have stopped reading it.
  bool is_over = false;
};

}  // namespace exeat::inspect
