#include "audit/fleet/fleet_proof.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "audit/feed.h"
#include "audit/files.h"
#include "audit/fleet/roll_call.h"
#include "audit/fleet/stretch.h"
#include "base/ascii.h"
#include "base/file.h"
#include "base/text.h"

namespace exeat::audit {
namespace {

using namespace std::chrono_literals;

// A gateway that is well beats, and copies what it has synced, in a fraction of this.
constexpr Duration kTimeToBeHeardFrom = 3s;

class TemporaryFolder : Pinned {
 public:
  TemporaryFolder() {
    std::error_code unused;
    std::string pattern = std::filesystem::temp_directory_path(unused) / "exeat-XXXXXX";
    if (mkdtemp(pattern.data()) != nullptr) path_ = std::move(pattern);
  }
  ~TemporaryFolder() {
    std::error_code unused;
    std::filesystem::remove_all(path_, unused);
  }

  // Empty if it could not be made.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// What a sound log says of another gateway.
struct Sighting {
  uint64_t seq = 0;
  WallTime time;
  std::string witness;
  // Whether it was retired there. What was seen of it before then is written off.
  bool is_final = false;
};
using Sightings = std::map<std::string, Sighting>;

Fault missing(std::string detail) {
  return {.kind = Fault::Kind::kMissingGateway, .detail = std::move(detail)};
}

void note_sighting(const std::string& id, const Sighting& sighting, Sightings& sightings) {
  Sighting& known = sightings[id];
  const bool is_later = sighting.time >= known.time;
  if (sighting.is_final || known.is_final ? is_later : sighting.seq >= known.seq) known = sighting;
}

void note_sightings(std::string_view lines, const std::string& witness, Sightings& sightings) {
  while (!lines.empty()) {
    const std::string_view line = take_until(lines, '\n');
    const auto note = [&](const std::string& id, uint64_t seq, bool is_final) {
      const std::optional<WallTime> time =
          parse_time(read_envelope(line).value_or(Envelope()).time);
      note_sighting(id, {seq, time.value_or(WallTime()), witness, is_final}, sightings);
    };
    for (const auto& [id, seq] : read_roll_call(line)) note(id, seq, false);
    if (const auto retired = read_retirement(line)) note(retired->gateway, retired->last_seq, true);
  }
}

// Lays a copy out as a log's folder, which is empty.
Result<std::optional<Fault>> fetch(store::Fleet& fleet, const std::string& id,
                                   const std::string& folder, Sightings& sightings) {
  const store::CopyEnd end = EXEAT_TRY(fleet.end_of_copy(id));
  if (!end.head.empty()) EXEAT_TRY(create_file(head_path(folder), end.head, kFileMode));
  UniqueFd file;
  for (store::StretchQuery query{id}; query.after < end.seq;) {
    const std::vector<store::StretchRow> rows = EXEAT_TRY(fleet.stretches(query));
    if (rows.empty()) break;
    for (const store::StretchRow& row : rows) {
      const Result<std::string> lines = lines_of(row);
      if (!lines) return Fault{.seq = row.first_seq, .detail = lines.error().message};
      // Searches go by what stands beside the records, so that must be true too.
      if (!fits(row, *lines)) {
        return Fault{.seq = row.first_seq,
                     .detail = fmt::format("records {} to {} are not as their row describes them",
                                           row.first_seq, row.last_seq)};
      }
      const std::string path = segment_at(folder, row.first_seq).path;
      if (!file) file = UniqueFd(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, kFileMode));
      EXEAT_TRY(write_all(file.get(), *lines, path));
      if (row.types.find("fleet") != kNowhere) note_sightings(*lines, id, sightings);
      query.after = row.last_seq;
    }
  }
  return std::nullopt;
}

Result<Verdict> verify_copy(store::Fleet& fleet, const std::string& id, const Trust& trust,
                            Sightings& sightings) {
  const TemporaryFolder folder;
  if (folder.path().empty()) {
    return fail("cannot make a temporary folder: {}; set TMPDIR", errno_text(errno));
  }
  Sightings seen;
  Verdict verdict{.fault = EXEAT_TRY(fetch(fleet, id, folder.path(), seen))};
  if (!verdict.fault && paths_in(folder.path()).empty()) return Verdict{.gateway = id};
  if (!verdict.fault) verdict = EXEAT_TRY(verify(folder.path(), trust));
  if (!verdict.fault && verdict.gateway != id) {
    verdict.fault = {.kind = Fault::Kind::kReplaced,
                     .detail = "the log was replaced by that of gateway " + verdict.gateway};
  }
  if (std::optional<Fault>& fault = verdict.fault) {
    for (size_t at = 0; (at = fault->detail.find(folder.path())) != kNowhere;) {
      fault->detail.replace(at, folder.path().size(), "the copy");
    }
    fault->file.clear();
    fault->line = 0;
    return verdict;
  }
  for (const auto& [peer, sighting] : seen) note_sighting(peer, sighting, sightings);
  return verdict;
}

// Gives the members as they are once each that is live has shown so, or has had the time to.
Result<std::vector<store::MemberRow>> hear_from(store::Fleet& fleet, const std::string& own_id) {
  const std::vector<store::MemberRow> before = EXEAT_TRY(fleet.members());
  const Instant deadline = Instant::clock::now() + kTimeToBeHeardFrom;
  while (true) {
    std::vector<store::MemberRow> members = EXEAT_TRY(fleet.members());
    bool is_complete = true;
    for (store::MemberRow& member : members) {
      const auto earlier = std::ranges::find(before, member.id, &store::MemberRow::id);
      if (earlier == before.end() || member.state != store::kLive || member.id == own_id) continue;
      member.recorded = earlier->recorded;
      if (member.beats == earlier->beats) member.state = store::kSilent;
      is_complete = is_complete && member.state == store::kLive &&
                    EXEAT_TRY(fleet.end_of_copy(member.id)).seq >= member.recorded;
    }
    if (is_complete || Instant::clock::now() > deadline) return members;
    std::this_thread::sleep_for(50ms);
  }
}

// A roll call may be newer than our reading of the copy that it speaks of.
Result<bool> reaches(store::Fleet& fleet, const std::string& id, uint64_t seq) {
  const Instant deadline = Instant::clock::now() + kTimeToBeHeardFrom;
  while (EXEAT_TRY(fleet.end_of_copy(id)).seq < seq) {
    if (Instant::clock::now() > deadline) return false;
    std::this_thread::sleep_for(50ms);
  }
  return true;
}

Result<> hold_to(const std::string& id, const Sighting& sighting, store::Fleet& fleet,
                 const Trust& trust, std::vector<MemberVerdict>& verdicts) {
  auto known = std::ranges::find(verdicts, id, [](const auto& each) { return each.member.id; });
  if (known != verdicts.end() &&
      (known->verdict.fault || known->verdict.last.seq >= sighting.seq)) {
    return {};
  }
  const std::vector<store::MemberRow> members = EXEAT_TRY(fleet.members());
  const auto member = std::ranges::find(members, id, &store::MemberRow::id);
  if (known == verdicts.end()) known = verdicts.insert(verdicts.end(), {{.id = id}});
  if (member != members.end() && EXEAT_TRY(reaches(fleet, id, sighting.seq))) {
    Sightings unused;
    *known = {*member, EXEAT_TRY(verify_copy(fleet, id, trust, unused))};
    if (known->verdict.fault || known->verdict.last.seq >= sighting.seq) return {};
  }
  known->verdict.fault = missing(fmt::format(
      "gateway {} saw it reach record {} at {}, but the database has {}; compare it with a backup, "
      "or run `exeat audit status` in that gateway's home to copy its log again",
      sighting.witness, sighting.seq, format_time(sighting.time),
      known->verdict.last.seq == 0 ? "none of its log"
                                   : fmt::format("only {}", known->verdict.last.seq)));
  return {};
}

// Whoever can write the database can call a gateway retired, so a signed record must say so too.
Result<bool> is_retired_on_record(const store::MemberRow& member, store::Fleet& fleet,
                                  const Trust& trust, Sightings& sightings) {
  const auto is_on_record = [&] {
    return sightings.contains(member.id) && sightings.at(member.id).is_final;
  };
  if (is_on_record()) return true;
  std::this_thread::sleep_for(kTimeToBeHeardFrom);  // It may be newer than the copies that we read.
  for (const std::string& id : trust.fleet) EXEAT_TRY(verify_copy(fleet, id, trust, sightings));
  return is_on_record();
}

}  // namespace

Result<std::optional<Fault>> compare_with_copy(const std::string& folder, const Verdict& own,
                                               const Verdict& copy) {
  const uint64_t seq = copy.last.seq;
  if (seq > own.last.seq) {
    return Fault{.kind = Fault::Kind::kCut,
                 .file = folder,
                 .seq = own.last.seq + 1,
                 .detail = fmt::format("the log was cut: it ends at record {} but the database has "
                                       "record {}",
                                       own.last.seq, seq)};
  }
  if (seq < own.first_seq) return std::nullopt;
  Feed feed(folder, seq - 1);
  const std::optional<Feed::Record> record = EXEAT_TRY(feed.next(seq));
  const bool has_expired = !record || record->envelope.seq != seq;
  if (has_expired || LineHash::of(record->line) == copy.last.hash) return std::nullopt;
  return Fault{.kind = Fault::Kind::kReplaced,
               .file = folder,
               .seq = seq,
               .detail = fmt::format("the database has another record {}: the log was replaced or "
                                     "rewritten",
                                     seq)};
}

std::string why_missing(const store::MemberRow& member) {
  const bool is_silent = member.state == store::kSilent ||
                         (member.state == store::kLive && member.silence > kTimeToBeHeardFrom);
  if (!is_silent) return {};
  return fmt::format(
      "it was last heard from at {}, on {}, and its latest records may be only there; start it "
      "again, or if it is gone for good run `exeat store retire {}`",
      format_time(member.seen), printable(member.host), member.id);
}

Result<std::vector<MemberVerdict>> verify_fleet(store::Fleet& fleet, Trust trust,
                                                const FleetTerms& terms) {
  const std::vector<store::MemberRow> members = EXEAT_TRY(hear_from(fleet, terms.own_id));
  for (const store::MemberRow& member : members) trust.fleet.insert(member.id);
  std::vector<MemberVerdict> verdicts;
  Sightings sightings;
  for (const store::MemberRow& member : members) {
    Verdict verdict = EXEAT_TRY(verify_copy(fleet, member.id, trust, sightings));
    if (!verdict.fault && member.id != terms.own_id) {
      if (std::string why = why_missing(member); !why.empty()) {
        verdict.fault = missing(std::move(why));
      } else if (verdict.last.seq < member.recorded && member.state != store::kRetired) {
        verdict.fault = missing(fmt::format(
            "it has {} records, of which the database has {}; see `exeat audit status` on {}",
            member.recorded, verdict.last.seq, printable(member.host)));
      }
    }
    verdicts.push_back({member, std::move(verdict)});
  }
  const auto may_have_expired = [&terms](WallTime time) {
    return terms.retention && time + *terms.retention < wall_now();
  };
  for (auto& [member, verdict] : verdicts) {
    if (member.state != store::kRetired || verdict.fault || may_have_expired(member.seen)) continue;
    if (EXEAT_TRY(is_retired_on_record(member, fleet, trust, sightings))) continue;
    verdict.fault = missing(fmt::format(
        "the database calls it retired, but no log says who did that; if it is gone for good, run "
        "`exeat store retire {}`",
        member.id));
  }
  for (const auto& [id, sighting] : sightings) {
    if (id != terms.own_id && !may_have_expired(sighting.time)) {
      EXEAT_TRY(hold_to(id, sighting, fleet, trust, verdicts));
    }
  }
  return verdicts;
}

}  // namespace exeat::audit
