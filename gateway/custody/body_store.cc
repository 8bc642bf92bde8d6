#include "gateway/custody/body_store.h"

#include <algorithm>
#include <filesystem>

#include "base/digest.h"
#include "base/encoding.h"
#include "base/random.h"
#include "base/text.h"
#include "policy/capture.h"
#include "vault/cipher.h"

namespace exeat::gateway {

namespace {

constexpr std::string_view kFirstLine = "exeat body 1\n";
constexpr size_t kMaxFileBytes = size_t{64} << 20U;

// What a home calls its keys while it is in no fleet. They stay so when it joins one.
constexpr std::string_view kSoleKey = "key";

std::string owner_of_keys(const std::string& sandbox) {
  return std::string(kBodyKeyOwner) + sandbox;
}

// So that a file opens in no other's place.
std::string context_of(std::string_view sandbox, std::string_view id) {
  return vault::join_fields({kFirstLine, sandbox, id});
}

// Empty unless `id` is one.
std::string day_of(const std::string& id) {
  const std::optional<WallTime> time = time_in_id(id);
  return time ? format_time(*time).substr(0, std::string_view("2026-01-31").size()) : "";
}

std::string name_in(const std::string& path) { return path.substr(path.rfind('/') + 1); }

Result<> remove_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  return error ? fail("cannot remove {}: {}; check its permissions", path, error.message())
               : Result<>();
}

// Without room for records all traffic stops, so no sandbox's bodies may take the last of it.
Result<> check_room(const std::string& folder) {
  constexpr uint64_t kMostReserved = uint64_t{1} << 30U;
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space(folder, error);
  const uint64_t reserved = std::min<uint64_t>(disk.capacity / 10, kMostReserved);
  if (error || disk.available >= reserved) return {};
  return fail(
      "the last {} bytes of the disk are kept for records; free some space, or shorten "
      "audit.bodies.retention",
      reserved);
}

}  // namespace

// Each gateway has its own, since it alone knows when its last body of a sandbox has expired.
SecretRef BodyStore::key_of(const std::string& sandbox) const {
  return {gateway_.empty() ? std::string(kSoleKey) : gateway_, owner_of_keys(sandbox)};
}

Result<> BodyStore::keep(const KeptBodies& kept) {
  // Both become parts of a path.
  if (!time_in_id(kept.id) || !time_in_id(kept.sandbox)) return fail("bodies must come with ids");
  const std::scoped_lock files(files_mutex_);
  const auto erased = erased_.find(kept.sandbox);
  if (erased != erased_.end() && time_in_id(kept.id) <= erased->second) return {};

  audit::Batch batch;
  audit::Record record = batch.add("body");
  record.text("sandbox", kept.sandbox)
      .text("sandbox_name", kept.sandbox_name)
      .text_or_null("user", kept.user)
      .text("id", kept.id);
  json::object bodies;
  for (const policy::Capture part : {policy::Capture::kRequest, policy::Capture::kResponse}) {
    const std::optional<KeptBody>& body =
        part == policy::Capture::kRequest ? kept.request : kept.response;
    bodies[name_of(part)] = nullptr;
    if (!body) continue;
    json::object about{
        {"bytes", body->bytes}, {"kept", body->text.size()}, {"whole", body->is_whole}};
    record.json(name_of(part), json::serialize(about));
    about["data"] = to_base64(body->text);
    bodies[name_of(part)] = std::move(about);
  }
  const Result<std::string> digest = store(kept, bodies);
  record.text("action", digest ? "captured" : "lost");
  record.text(digest ? "sha256" : "detail", digest ? *digest : digest.error().message);
  return log_.append_without_waiting(batch);
}

Result<Secret> BodyStore::key_for(const std::string& sandbox) {
  SecretVersions stored = EXEAT_TRY(vault_.unseal(key_of(sandbox)));
  if (!stored.empty()) return std::move(stored.front().value);
  Secret key = vault::random_key();
  EXEAT_TRY(vault_.put(key_of(sandbox), key, wall_now()));
  return key;
}

Result<std::string> BodyStore::store(const KeptBodies& kept, const json::object& bodies) {
  const std::string& sandbox = kept.sandbox;
  const std::string place = fmt::format("{}/{}/{}", folder(), day_of(kept.id), sandbox);
  EXEAT_TRY(check_room(log_.folder()));
  // Before the key, which is found and removed by way of its folders.
  EXEAT_TRY(make_private_folders(place));
  const Secret key = EXEAT_TRY(key_for(sandbox));
  const std::string bytes =
      std::string(kFirstLine) +
      vault::seal_box(key, context_of(sandbox, kept.id), Secret::take(json::serialize(bodies)));
  EXEAT_TRY(replace_file(fmt::format("{}/{}", place, kept.id), bytes, audit::kFileMode));
  return sha256(bytes).hex();
}

Result<std::optional<json::value>> BodyStore::read(const std::string& id,
                                                   const std::string& actor) {
  if (day_of(id).empty()) {
    return fail(
        "'{}' is not the id of a request; `exeat log --type body` lists those that have bodies",
        printable(id));
  }
  const std::vector<std::string> places = paths_in(fmt::format("{}/{}", folder(), day_of(id)));
  const auto place = std::ranges::find_if(
      places, [&](const std::string& each) { return path_exists(each + '/' + id); });
  if (place == places.end()) return std::nullopt;

  const std::string sandbox = name_in(*place);
  const std::string bytes = EXEAT_TRY(read_file(*place + '/' + id, kMaxFileBytes));
  std::optional<Secret> plain;
  for (const SecretRef& key : {key_of(sandbox), {std::string(kSoleKey), owner_of_keys(sandbox)}}) {
    const SecretVersions keys = EXEAT_TRY(vault_.unseal(key));
    if (plain || keys.empty() || !bytes.starts_with(kFirstLine)) continue;
    plain = vault::open_box(keys.front().value, context_of(sandbox, id),
                            std::string_view(bytes).substr(kFirstLine.size()));
  }
  if (!plain) {
    return fail(
        "{}/{} does not open: its key was erased or is in no restored vault, or the file was "
        "changed; see `exeat log --type body --sandbox {}`",
        *place, id, sandbox);
  }
  json::value bodies = EXEAT_TRY(parse_json(plain->reveal()));
  bodies.as_object()["id"] = id;
  bodies.as_object()["sandbox"] = sandbox;

  audit::Batch batch;
  batch.add("body")
      .text("sandbox", sandbox)
      .text("id", id)
      .text("action", "read")
      .text("actor", actor);
  EXEAT_TRY(log_.append(batch));
  return bodies;
}

Result<uint64_t> BodyStore::erase(const std::string& sandbox, const std::string& actor) {
  if (!time_in_id(sandbox)) {
    return fail("'{}' is not the id of a sandbox; `exeat log --type body --json` shows those",
                printable(sandbox));
  }
  uint64_t count = 0;
  const auto destroy = [&]() -> Result<> {
    const std::scoped_lock files(files_mutex_);
    const std::vector<std::string> days = paths_in(folder());
    for (const std::string& day : days) {
      count += paths_in(fmt::format("{}/{}", day, sandbox)).size();
    }
    audit::Batch batch;
    batch.add("body")
        .text("sandbox", sandbox)
        .text("action", "erased")
        .number("count", static_cast<int64_t>(count))
        .text("actor", actor);
    EXEAT_TRY(log_.append_signed(batch));
    erased_[sandbox] = wall_now();
    EXEAT_TRY(vault_.remove_owned_by(owner_of_keys(sandbox)));
    for (const std::string& day : days) {
      EXEAT_TRY(remove_folder(fmt::format("{}/{}", day, sandbox)));
    }
    return {};
  };
  const std::optional<std::string> hold = EXEAT_TRY(holds_.unless_held(destroy));
  if (hold) {
    return fail("the legal hold '{0}' forbids it; lift that with `exeat audit release {1}`", *hold,
                shell_word(*hold));
  }
  return count;
}

Result<> BodyStore::expire(WallTime time) {
  for (const std::string& day : paths_in(folder())) {
    const std::optional<WallTime> start = parse_time(name_in(day));
    if (start && *start + std::chrono::days(1) <= time) {
      EXEAT_TRY(holds_.unless_held([&] { return expire_day(day); }));
    }
  }
  return {};
}

Result<> BodyStore::expire_day(const std::string& day) {
  audit::Batch batch;
  batch.add("body").text("action", "expired").text("day", name_in(day));
  // On a full disk, this is what makes room for its own record.
  const bool is_recorded = log_.append_signed(batch).ok();
  for (const std::string& place : paths_in(day)) {
    const std::scoped_lock files(files_mutex_);
    const std::string sandbox = name_in(place);
    const auto has_more = [&](const std::string& other) {
      return other != day && path_exists(fmt::format("{}/{}", other, sandbox));
    };
    if (std::ranges::none_of(paths_in(folder()), has_more)) {
      if (gateway_.empty()) {
        EXEAT_TRY(vault_.remove_owned_by(owner_of_keys(sandbox)));
      } else {
        EXEAT_TRY(vault_.remove(key_of(sandbox)));
      }
    }
    EXEAT_TRY(remove_folder(place));
  }
  EXEAT_TRY(remove_folder(day));
  return is_recorded ? Result<>() : log_.append_signed(batch);
}

std::optional<WallTime> BodyStore::oldest_day() const {
  std::optional<WallTime> oldest;
  for (const std::string& day : paths_in(folder())) {
    const std::optional<WallTime> start = parse_time(name_in(day));
    if (start && (!oldest || start < oldest) && !paths_in(day).empty()) oldest = start;
  }
  return oldest;
}

}  // namespace exeat::gateway
