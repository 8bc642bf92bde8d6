#include "inspect/layers/unpacking.h"

#include <algorithm>

#include "inspect/layers/layer.h"

namespace exeat::inspect {

Unpacking::Unpacking(Search& search, Nesting nesting)
    : search_(search), nesting_(nesting), reader_(*this, search.bill) {}

Unpacking::~Unpacking() = default;

void Unpacking::feed(std::string_view bytes, bool ends, Sightings& sightings) {
  if (search_.is_over) return;
  if (!reader_.feed(bytes, ends)) search_.is_over = true;
  received_ += bytes.size();
  for (Sighting& sighting : found_) {
    sighting.span = {step_back(received_, std::max<size_t>(bytes.size(), 1)), received_};
    sightings.push_back(sighting);
  }
  found_.clear();
}

bool Unpacking::take(std::string_view bytes, bool ends_member) {
  if (!member_) member_ = std::make_unique<Layer>(search_, nesting_.in_archive());
  taken_ += bytes.size();
  Sightings inside;
  member_->feed(bytes, ends_member ? Ending::kFinal : Ending::kOpen, inside);
  sort_by_start(inside);
  for (const Sighting& sighting : inside) {
    if (sighting.packed > 0 || tally_.add(*sighting.detector, sighting.span)) count(sighting);
  }
  if (ends_member) {
    member_.reset();
    tally_ = {};
  }
  return !search_.is_over;
}

void Unpacking::count(const Sighting& sighting) {
  const Detector& detector = *sighting.detector;
  auto known = std::ranges::find(found_, &detector, &Sighting::detector);
  if (known == found_.end())
    known = found_.insert(known, {.detector = &detector, .can_mask = false});
  known->packed += std::max(sighting.packed, 1U);
  // It cannot be masked, so there is no need to read on.
  if (search_.action_for(detector) > Action::kLog && !search_.lists_all) search_.is_over = true;
}

// Nobody waits for the middle of a file, so its last bytes can always stay.
size_t Unpacking::cleared() const {
  if (!member_) return taken_;
  const size_t size = member_->received();
  return taken_ - size + std::min(step_back(size, kMaxSecretSpan), member_->pending());
}

bool Unpacking::on_trouble(Trouble trouble) {
  if (member_ && !take({}, /*ends_member=*/true)) return false;
  const bool is_usual = trouble.kind == Trouble::Kind::kOpaque ||
                        (trouble.kind == Trouble::Kind::kBroken && nesting_.is_in_text);
  return search_.note_unread(trouble.name, trouble.cause,
                             is_usual ? Uninspectable::kBlockAll : Uninspectable::kBlock);
}

size_t Unpacking::footprint() const {
  return reader_.footprint() + (member_ ? sizeof(Layer) + member_->footprint() : 0);
}

}  // namespace exeat::inspect
