#include "audit/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "audit/signature.h"
#include "base/ascii.h"
#include "base/file.h"
#include "base/json.h"

namespace exeat::audit {
namespace {

constexpr std::string_view kSuffix = ".jsonl";
constexpr size_t kNameDigits = 20;
constexpr size_t kMaxHeadBytes = 4096;

void add_to(Listing& listing, const std::string& folder, std::string_view name) {
  std::string path = fmt::format("{}/{}", folder, name);
  if (name.ends_with(kPackedSuffix)) name.remove_suffix(kPackedSuffix.size());
  // Like the shell's *.jsonl, this passes over the hidden files that editors and archivers leave.
  if (!name.ends_with(kSuffix) || name.starts_with('.')) return;
  const std::string_view stem = name.substr(0, name.size() - kSuffix.size());
  const uint64_t first_seq = stem.size() == kNameDigits ? parse_decimal(stem).value_or(0) : 0;
  if (first_seq == 0) {
    listing.strays.push_back(std::move(path));
  } else {
    listing.segments.push_back({first_seq, std::move(path)});
  }
}

Result<> add_all_to(Listing& listing, const std::string& folder) {
  std::error_code error;
  std::filesystem::directory_iterator entry(folder, error);
  if (error == std::errc::no_such_file_or_directory) return {};
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    add_to(listing, folder, entry->path().filename().native());
  }
  if (!error) return {};
  return fail("cannot read the audit folder {}: {}; check the path and its permissions", folder,
              error.message());
}

std::optional<Head> parse_head(std::string_view text) {
  const Result<json::value> value = parse_json(text);
  if (!value || integer_at(*value, "v") != 1) return std::nullopt;
  std::string gateway = text_at(*value, "gateway");
  const int64_t seq = integer_at(*value, "seq").value_or(-1);
  const std::optional<LineHash> hash = LineHash::parse(text_at(*value, "hash"));
  if (gateway.empty() || !std::ranges::all_of(gateway, is_alnum) || seq < 0 || !hash) {
    return std::nullopt;
  }
  const std::optional<Signature> signature = Signature::of(trim(text));
  if (signature ? !signature->holds() : member(*value, "sig") != nullptr) return std::nullopt;
  return Head{.gateway = std::move(gateway),
              .last = {.seq = static_cast<uint64_t>(seq), .hash = *hash},
              .key = std::string(signature ? signature->key : "")};
}

Result<std::optional<Head>> read_head_into(const std::string& folder, std::string& text) {
  const std::string path = head_path(folder);
  if (!path_exists(path)) return std::nullopt;
  text = EXEAT_TRY(read_file(path, kMaxHeadBytes));
  std::optional<Head> head = parse_head(text);
  if (!head) {
    return fail("{} is damaged; restore it, or remove it to take the audit log as it stands", path);
  }
  return head;
}

}  // namespace

Segment segment_at(const std::string& folder, uint64_t first_seq) {
  return {.first_seq = first_seq,
          .path = fmt::format("{}/{:0{}}{}", folder, first_seq, kNameDigits, kSuffix)};
}

std::string torn_path(const std::string& folder, uint64_t seq) {
  return fmt::format("{}/{:0{}}.torn", folder, seq, kNameDigits);
}

std::string index_path(const std::string& folder, uint64_t first_seq) {
  return fmt::format("{}/index/{:0{}}.idx", folder, first_seq, kNameDigits);
}

bool is_gone(const Segment& segment) {
  return !path_exists(segment.path) && !path_exists(segment.path + std::string(kPackedSuffix));
}

Result<Listing> list_folder(const std::string& folder) {
  Listing listing;
  // One reading can miss both names of a segment that is being compressed.
  EXEAT_TRY(add_all_to(listing, folder));
  listing.strays.clear();
  EXEAT_TRY(add_all_to(listing, folder));
  std::vector<Segment>& segments = listing.segments;
  std::ranges::sort(segments, {}, &Segment::path);
  segments.erase(std::ranges::unique(segments, {}, &Segment::first_seq).begin(), segments.end());
  std::ranges::sort(listing.strays);
  return listing;
}

Error no_log(const std::string& folder) {
  return fail(
      "there is no audit log in {}; check EXEAT_HOME, or start one with 'exeat serve' or "
      "'exeat run'",
      folder);
}

std::string head_path(const std::string& folder) { return folder + "/head.json"; }

Result<std::optional<Head>> read_head(const std::string& folder) {
  std::string unused;
  return read_head_into(folder, unused);
}

Result<std::pair<std::string, Link>> head_text(const std::string& folder) {
  std::string text;
  const std::optional<Head> head = EXEAT_TRY(read_head_into(folder, text));
  return std::pair(std::move(text), head ? head->last : Link());
}

Result<> write_head(const std::string& folder, const Head& head, const Signer* signer) {
  std::string text = fmt::format(R"({{"v":1,"gateway":"{}","seq":{},"hash":"{}")", head.gateway,
                                 head.last.seq, head.last.hash.view());
  text += signer != nullptr ? EXEAT_TRY(signed_ending(text, *signer)) : "}";
  // As replace_file(), but with one name for the draft: this runs so often that crashes would
  // leave a pile of them.
  const std::string path = head_path(folder);
  const std::string draft = folder + "/head.draft";
  const UniqueFd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kFileMode));
  if (!file || !write_all(file.get(), text + '\n', draft) || fsync(file.get()) != 0 ||
      rename(draft.c_str(), path.c_str()) != 0) {
    return fail("cannot write {}: {}; check its permissions and the free space", path,
                errno_text(errno));
  }
  return sync_folder(folder);
}

std::optional<uint64_t> size_if_still_at(const std::string& path, int file) {
  struct stat named{};
  struct stat held{};
  if (stat(path.c_str(), &named) != 0 || fstat(file, &held) != 0 || named.st_dev != held.st_dev ||
      named.st_ino != held.st_ino) {
    return std::nullopt;
  }
  return held.st_size;
}

}  // namespace exeat::audit
