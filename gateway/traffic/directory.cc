#include "gateway/traffic/directory.h"

#include "gateway/channel/codec.h"

namespace exeat::gateway {
namespace {

std::shared_ptr<const Sandbox> sandbox_of(const store::SandboxRow& row) {
  auto sandbox = std::make_shared<Sandbox>();
  sandbox->id = row.id;
  sandbox->name = row.name;
  sandbox->user = row.user;
  sandbox->profile_claim = row.profile_claim;
  sandbox->key = key_of(row);
  sandbox->expires = row.expires;
  return sandbox;
}

}  // namespace

Directory::Standings Directory::configure(std::shared_ptr<const config::Snapshot> config) {
  const std::scoped_lock lock(mutex_);
  if (!profiles_) profiles_.emplace(config);
  profiles_->reconfigure(std::move(config));
  return renew_profiles();
}

Directory::Standings Directory::amend(std::vector<store::RuleRow> rules, const std::string& key) {
  const std::scoped_lock lock(mutex_);
  profiles_.value().added_rules() = std::move(rules);
  profiles_->note_rules(key.empty());
  if (key.empty()) return renew_profiles();
  const auto found = places_.find(key);
  if (found == places_.end()) return {};
  unpack(found->second);
  return {found->second.standing};
}

Directory::Standings Directory::renew_profiles() {
  Standings renewed;
  for (auto& [key, place] : places_) {
    if (!place.standing) continue;
    unpack(place);
    renewed.push_back(place.standing);
  }
  return renewed;
}

Directory::Standings Directory::update(std::vector<Card> cards) {
  const std::scoped_lock lock(mutex_);
  Standings changed;
  for (Card& card : cards) {
    Place& place = places_[key_of(card.row)];
    place.card = wrap(card).bytes;
    // A profile of its own takes time to make, which no worker should have to spend.
    if (!place.standing && !profiles_.value().is_unique(card.row)) continue;
    const bool keeps_profile = place.standing && place.standing->sandbox->id == card.row.id;
    renew(place, std::move(card), keeps_profile);
    changed.push_back(place.standing);
  }
  return changed;
}

void Directory::unpack(Place& place) {
  Opener card(place.card.reveal());
  renew(place, unwrap<Card>(card).value(), false);
}

void Directory::renew(Place& place, Card card, bool keeps_profile) {
  auto standing = std::make_shared<Standing>();
  const bool is_known = place.standing && place.standing->sandbox->id == card.row.id;
  standing->sandbox = is_known ? place.standing->sandbox : sandbox_of(card.row);
  const Result<ProfileBook::Pointer> profile =
      keeps_profile ? place.standing->profile : profiles_.value().resolve(card.row);
  standing->profile = profile ? *profile : profiles_.value().none_for(card.row);
  standing->end_reason = std::move(card.row.end_reason);
  if (!standing->end_reason.empty()) standing->sandbox->denials.close();
  standing->take_marks(card.row.marks);
  standing->grants = std::move(card.grants);
  standing->sandbox->names.restore(card.row.names);
  standing->sandbox->settle(card.settled_marks);
  place.standing = std::move(standing);
}

std::shared_ptr<const Standing> Directory::forget(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto gone = places_.extract(key);
  return gone ? gone.mapped().standing : nullptr;
}

std::shared_ptr<const Standing> Directory::find(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const auto found = places_.find(std::string(key));
  if (found == places_.end()) return nullptr;
  if (!found->second.standing) unpack(found->second);
  return found->second.standing;
}

std::shared_ptr<const Sandbox> Directory::peek(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = places_.find(key);
  return found != places_.end() && found->second.standing ? found->second.standing->sandbox
                                                          : nullptr;
}

Directory::Standings Directory::needed() {
  const std::scoped_lock lock(mutex_);
  Standings all;
  for (const auto& [key, place] : places_) {
    if (place.standing) all.push_back(place.standing);
  }
  return all;
}

}  // namespace exeat::gateway
