#include "inspect/prose_finder.h"

#include <algorithm>

#include "base/ascii.h"
#include "inspect/exemptions.h"

namespace exeat::inspect {
namespace {

// What a check may read on either side of a match.
constexpr size_t kNeighbourBytes = 8;

// How far before a window's fresh bytes a match can start, and still matter.
size_t look_back(const Shape& shape) {
  return shape.longest + (shape.distinct > 1 ? ProseFinder::kBulkBytes : 0);
}

}  // namespace

// The work on one shape in one window.
class ProseFinder::Search {
 public:
  Search(const Compiled& compiled, const Detector& detector, bool holds, const Window& window,
         Found& found)
      : pattern_(compiled.pattern),
        shape_(compiled.shape),
        detector_(detector),
        holds_(holds),
        window_(window),
        found_(found),
        stretch_{step_back(window.fresh, look_back(shape_)),
                 step_back(window.fresh, look_back(shape_))} {}

  // Takes places in order. Those that overlap are read as one.
  void add(Span place) {
    if (place.begin > stretch_.end) {
      finish();
      stretch_.begin = place.begin;
    }
    stretch_.end = std::clamp(place.end, stretch_.end, window_.text.size());
  }

  void finish() {
    while (stretch_.begin < stretch_.end) {
      ++found_.effort;
      const std::optional<Span> match = pattern_.search(window_.text, stretch_);
      stretch_.begin = match ? consider(*match) : stretch_.end;
    }
  }

 private:
  // Says where to go on.
  size_t consider(Span match) {
    const std::string_view text = window_.text;
    const bool at_edge = match.end == text.size() && window_.ending != Ending::kFinal;
    const bool runs_on = at_edge && match.size() > shape_.longest;
    if (at_edge && !runs_on && window_.ending == Ending::kOpen) {
      // The next byte may lengthen this match, or undo it.
      if (holds_) found_.undecided = std::min(found_.undecided, match.begin);
      return match.end;
    }
    if (is_touched_before(window_, match.begin, shape_.before) ||
        is_touched_after(window_, match.end, shape_.after) ||
        (shape_.check != nullptr && !shape_.check(text, match))) {
      return after_first_word(match);
    }
    // One that ends sooner was judged in an earlier window, which saw more of what is before it.
    if (is_in_bulk(match) && match.end >= window_.fresh) {
      found_.matches.push_back({&detector_, match, runs_on});
    }
    return match.end;
  }

  // Another match may start at the next group of digits.
  size_t after_first_word(Span match) const {
    size_t at = match.begin;
    while (at < stretch_.end && is_alnum(window_.text[at])) ++at;
    return at > match.begin ? at : match.end;
  }

  bool is_in_bulk(Span match) {
    if (shape_.distinct <= 1) return true;
    std::erase_if(nearby_, [&](Span earlier) {
      return earlier.begin + kBulkBytes < match.end ||
             equals_ignoring_case(earlier.of(window_.text), match.of(window_.text));
    });
    if (nearby_.size() == shape_.distinct) nearby_.erase(nearby_.begin());
    nearby_.push_back(match);
    return nearby_.size() == shape_.distinct;
  }

  const Regex& pattern_;
  const Shape& shape_;
  const Detector& detector_;
  bool holds_;
  const Window& window_;
  Found& found_;
  Span stretch_;  // Still to be read.
  std::vector<Span> nearby_;
};

ProseFinder::Compiled::Compiled(const Shape& from, size_t position)
    : shape(from), entry(position), pattern(from.pattern, Regex::Over::kBytes) {}

size_t ProseFinder::reach_of(const Shape& shape) { return look_back(shape) + kNeighbourBytes; }

ProseFinder::ProseFinder(const Catalogue& catalogue, Group group) {
  std::vector<Expression> anchors;
  for (size_t i = 0; i < catalogue.entries().size(); ++i) {
    if (catalogue.entries()[i].group != group) continue;
    for (const Shape& shape : catalogue.entries()[i].shapes) {
      for (const std::string& anchor : shape.anchors) anchors.push_back({anchor, shapes_.size()});
      shapes_.emplace_back(shape, i);
      reach_ = std::max(reach_, reach_of(shape));
    }
  }
  if (catalogue.engine() == Engine::kFastest) anchors_ = Vectorscan::compile_all(anchors);
}

void ProseFinder::find(const Window& window, std::span<const Detector> detectors,
                       std::optional<Direction> direction, Found& found) const {
  const size_t first = step_back(window.fresh, reach_);
  std::vector<Candidate> hits;
  const bool is_filtered = anchors_ && anchors_->scan(window.text.substr(first), hits);
  if (is_filtered && hits.empty()) return;
  std::ranges::sort(hits, {}, &Candidate::end);
  for (size_t id = 0; id < shapes_.size(); ++id) {
    const Compiled& compiled = shapes_[id];
    const Detector& detector = detectors[compiled.entry];
    const std::optional<Action> action = direction ? detector.action(*direction) : Action::kRedact;
    if (!action) continue;
    Search search(compiled, detector, action != Action::kLog, window, found);
    if (!is_filtered) search.add({0, window.text.size()});
    const size_t longest = compiled.shape.longest;
    for (const Candidate& hit : hits) {
      const size_t end = first + hit.end;
      if (hit.id == id) search.add({step_back(end, longest), end + longest});
    }
    search.finish();
  }
}

}  // namespace exeat::inspect
