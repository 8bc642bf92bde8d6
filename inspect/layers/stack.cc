#include "inspect/layers/stack.h"

#include <algorithm>
#include <string>

#include "inspect/digit_runs.h"

namespace exeat::inspect {
namespace {

// Keeps the decoders' buffers small, and in the processor's cache.
constexpr size_t kSliceBytes = size_t{64} << 10U;
// A pattern's match of any length is found in a body that is judged whole.
constexpr size_t kPatternSliceBytes = size_t{1} << 20U;
constexpr size_t kLongestFirstName = 256;

}  // namespace

Stack::Stack(const SearchTerms& terms, Nesting nesting) : search_(terms), top_(search_, nesting) {
  if (terms.may_be_form && search_.reads_spaces) {
    form_ = std::make_unique<Reading>(search_, nesting.is_noise);
  }
}

void Stack::feed(std::string_view bytes, Ending ending, Sightings& sightings) {
  search_.receive(bytes.size());
  do {
    const std::string_view slice =
        bytes.substr(0, search_.needs_every_escape ? kPatternSliceBytes : kSliceBytes);
    bytes.remove_prefix(slice.size());
    const Ending slice_ending = bytes.empty() ? ending : Ending::kOpen;
    top_.feed(slice, slice_ending, sightings);
    if (form_) read_as_form(slice, slice_ending, sightings);
  } while (!bytes.empty() && !search_.is_over);
  sort_by_start(sightings);
}

// A form has no white space and no quote, and its first name is short.
size_t Stack::end_of_form(std::string_view bytes) {
  const size_t room = step_back(kLongestFirstName, form_->received());
  has_form_name_ = has_form_name_ || bytes.substr(0, room).find('=') != kNowhere;
  size_t end = has_form_name_ || bytes.size() < room ? kNowhere : room;
  for (const char stop : {' ', '\n', '"'}) end = std::min(end, bytes.substr(0, end).find(stop));
  return end;
}

void Stack::read_as_form(std::string_view bytes, Ending ending, Sightings& sightings) {
  const size_t end = search_.part == Part::kBody ? end_of_form(bytes) : kNowhere;
  std::string spaced(bytes.substr(0, end));
  std::ranges::replace(spaced, '+', ' ');
  Unescaper::Piece unescaped;
  form_->feed(spaced, find_base64_runs(spaced), end == kNowhere ? ending : Ending::kFinal,
              unescaped, sightings);
  form_->forget_before(kNowhere);
  if (end != kNowhere) form_.reset();
}

size_t Stack::pending() const {
  return std::min(top_.pending(), form_ ? form_->pending() : kNowhere);
}

size_t Stack::footprint() const { return top_.footprint() + (form_ ? form_->footprint() : 0); }

}  // namespace exeat::inspect
