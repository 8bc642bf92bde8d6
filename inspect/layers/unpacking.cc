#include "inspect/layers/unpacking.h"

#include <algorithm>
#include <utility>

#include "inspect/layers/layer.h"

namespace exeat::inspect {

Unpacking::Unpacking(Search& search, Nesting nesting)
    : search_(search), nesting_(nesting), reader_(*this, search.bill) {}

Unpacking::~Unpacking() = default;

void Unpacking::feed(std::string_view bytes, bool ends, Sightings& sightings) {
  if (search_.is_over) return;
  const size_t held_from = std::min(reader_.pending(), received_);
  if (!reader_.feed(bytes, ends)) search_.is_over = true;
  received_ += bytes.size();
  const Span span{std::min(held_from, step_back(received_, 1)), received_};
  if (masked_for_ != nullptr) {
    sightings.push_back({.detector = masked_for_, .span = span, .is_repeat = true});
  }
  for (Sighting& sighting : found_) {
    sighting.span = span;
    sightings.push_back(sighting);
    if (sighting.can_mask && search_.action_for(*sighting.detector) == Action::kRedact) {
      masked_for_ = sighting.detector;
    }
  }
  found_.clear();
  if (ends) masked_for_ = nullptr;
}

bool Unpacking::take(std::string_view bytes, bool ends_member) {
  if (!member_) {
    member_ = std::make_unique<Layer>(search_, nesting_.in_archive(reader_.unpacks_a_file()));
  }
  taken_ += bytes.size();
  is_paused_ = false;
  scan_member(bytes, ends_member ? Ending::kFinal : Ending::kOpen);
  if (ends_member) {
    member_.reset();
    tally_ = {};
  }
  return !search_.is_over;
}

bool Unpacking::pause() {
  if (member_ && !std::exchange(is_paused_, true)) scan_member({}, Ending::kPause);
  return !search_.is_over;
}

void Unpacking::scan_member(std::string_view bytes, Ending ending) {
  Sightings inside;
  member_->feed(bytes, ending, inside);
  sort_by_start(inside);
  for (const Sighting& sighting : inside) {
    if (sighting.is_repeat) continue;
    if (sighting.packed > 0 || tally_.add(*sighting.detector, sighting.span)) count(sighting);
  }
}

// Reading goes on after a match that blocks, since a canary may follow it.
void Unpacking::count(const Sighting& sighting) {
  auto known = std::ranges::find(found_, sighting.detector, &Sighting::detector);
  if (known == found_.end()) {
    // A mask ruins an archive. That will do for one that a text spells in digits, but not for a
    // file.
    known = found_.insert(known, {.detector = sighting.detector, .can_mask = nesting_.is_noise});
  }
  known->packed += std::max(sighting.packed, 1U);
}

// Nobody waits for the middle of a file, so its last bytes can always stay.
size_t Unpacking::cleared() const {
  if (!member_) return taken_;
  const size_t size = member_->received();
  return taken_ - size +
         std::min(step_back(size, is_paused_ ? 0 : kMaxSecretSpan), member_->pending());
}

bool Unpacking::on_trouble(Trouble trouble) {
  if (member_ && !take({}, /*ends_member=*/true)) return false;
  const bool is_usual = trouble.kind == Trouble::Kind::kOpaque ||
                        (trouble.kind == Trouble::Kind::kBroken &&
                         (nesting_.may_be_broken || reader_.is_in_container()));
  return search_.note_unread(trouble.name, trouble.cause,
                             is_usual ? Uninspectable::kBlockAll : Uninspectable::kBlock);
}

size_t Unpacking::footprint() const {
  return reader_.footprint() + (member_ ? sizeof(Layer) + member_->footprint() : 0);
}

}  // namespace exeat::inspect
