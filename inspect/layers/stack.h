#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "inspect/layers/layer.h"

namespace exeat::inspect {

// The outermost layer of a stream, and so all of them. The rest of inspect/ needs only this and
// plain_text.h.
class Stack : Pinned {
 public:
  Stack(const SearchTerms& terms, Nesting nesting);

  // Appends the sightings in the order of their starts. They may repeat earlier ones.
  void feed(std::string_view bytes, Ending ending, Sightings& sightings);

  Search& search() { return search_; }
  const Search& search() const { return search_; }
  // The first byte that may not leave yet; else kNowhere.
  size_t pending() const;
  size_t footprint() const;

 private:
  size_t end_of_form(std::string_view bytes);
  void read_as_form(std::string_view bytes, Ending ending, Sightings& sightings);

  Search search_;
  Layer top_;
  // Reads '+' as a space, for as long as the stream could be a form.
  std::unique_ptr<Reading> form_;
  bool has_form_name_ = false;
};

}  // namespace exeat::inspect
