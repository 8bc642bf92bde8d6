#include "audit/fleet/copier.h"

#include "base/file.h"

namespace exeat::audit {
namespace {

Error has_forked(const Log& log, uint64_t seq) {
  return fail(
      "the fleet has another record {} of gateway {}, so this home was copied or restored; move {} "
      "away, and it joins as a new gateway",
      seq, log.gateway(), log.folder());
}

}  // namespace

Result<> Copier::copy(const std::stop_token& stopping) {
  Result<> copied = try_to_copy(stopping);
  if (!copied) {
    feed_.reset();
    maker_ = {};
  }
  return copied;
}

Result<> Copier::try_to_copy(const std::stop_token& stopping) {
  if (!feed_) {
    const store::CopyEnd end = EXEAT_TRY(fleet_.end_of_copy(log_.gateway()));
    if (end.seq > log_.synced_seq() && end.seq > EXEAT_TRY(head_text(log_.folder())).second.seq) {
      return has_forked(log_, end.seq);
    }
    position_ = end.seq;
    last_hash_ = end.hash;
    feed_.emplace(log_.folder(), end.seq);
  }
  const auto [head, last] = EXEAT_TRY(head_text(log_.folder()));
  if (last.seq == position_ && last.seq > 0 && last.hash.view() != last_hash_) {
    return has_forked(log_, last.seq);
  }
  while (position_ < last.seq && !stopping.stop_requested()) {
    const std::optional<Feed::Record> record = EXEAT_TRY(feed_->next(last.seq));
    if (!record) return fail("the log ends before its head; run `exeat audit verify`");
    const Envelope& envelope = record->envelope;
    if (position_ > 0 && envelope.seq == position_ + 1 && envelope.prev != last_hash_) {
      return has_forked(log_, position_);
    }
    maker_.add(envelope, record->line);
    if (envelope.seq < last.seq && !maker_.is_full()) continue;
    const store::StretchRow row = EXEAT_TRY(maker_.finish());
    EXEAT_TRY(fleet_.add_stretch(log_.gateway(), row, row.last_seq == last.seq ? head : ""));
    last_hash_ = row.last_hash;
    position_ = row.last_seq;
  }
  return {};
}

Result<> Copier::follow_expiry() {
  if (oldest_ == removed_before_) {
    const std::vector<Segment> segments = EXEAT_TRY(list_folder(log_.folder())).segments;
    if (!segments.empty()) oldest_ = segments.front().first_seq;
    reason_by_ = log_.synced_seq();
  }
  if (oldest_ == removed_before_ || position_ < reason_by_) return {};
  EXEAT_TRY(fleet_.remove_stretches_before(log_.gateway(), oldest_));
  removed_before_ = oldest_;
  return {};
}

Result<> Copier::expire_the_gone(WallTime time, Holds& holds) {
  const std::vector<store::MemberRow> members = EXEAT_TRY(fleet_.members());
  for (const store::MemberRow& member : members) {
    const bool is_gone = member.state == store::kStopped || member.state == store::kRetired;
    if (!is_gone || member.seen >= time || member.id == log_.gateway()) continue;
    const auto destroy = [&]() -> Result<> {
      Batch batch;
      batch.add("fleet")
          .text("action", "expired")
          .text("peer", member.id)
          .text("older_than", format_time(time));
      EXEAT_TRY(log_.append_signed(batch));
      return fleet_.forget(member);
    };
    EXEAT_TRY(holds.unless_held(destroy));
  }
  return {};
}

}  // namespace exeat::audit
