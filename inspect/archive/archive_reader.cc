#include "inspect/archive/archive_reader.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace exeat::inspect {

using archive::Backlog;
using archive::Progress;
using archive::Signature;

struct ArchiveReader::Format {
  static const Format kGzip, kZstd, kZip, kPack;

  std::string_view name;
  size_t set_up_work;  // In bytes that could be decoded and scanned.
  std::string_view corrupt;
  std::string_view cut_off;
};

constexpr ArchiveReader::Format ArchiveReader::Format::kGzip{
    "gzip", 1024, "the gzip data is corrupt; pack it again",
    "the gzip data ends too early; send all of it in one request"};
constexpr ArchiveReader::Format ArchiveReader::Format::kZstd{
    "zstd", 8192, "the zstd data is corrupt; pack it again",
    "the zstd data ends too early; send all of it in one request"};
constexpr ArchiveReader::Format ArchiveReader::Format::kZip{
    "zip", 1024, "the zip archive is corrupt; pack it again",
    "the zip archive ends too early; send all of it in one request"};
constexpr ArchiveReader::Format ArchiveReader::Format::kPack{
    "git-pack", 2048, "the git pack is corrupt; check the repository with git fsck",
    "the git pack ends too early; send all of it in one request"};

namespace {

// How far the search goes back after a fault. It is more than a header or a block can swallow.
constexpr size_t kMaxUnprovenBytes = size_t{256} << 10;
// Signatures that do not unpack may waste this much work, and beyond it twice the stream's size.
constexpr size_t kWasteAllowance = size_t{8} << 20;

}  // namespace

bool ArchiveReader::feed(std::string_view bytes, bool ends) {
  if (members_.is_stopped()) return false;
  released_ = std::min(pending(), end_);
  archive::Window window{bytes, end_};
  end_ = window.end();
  // Only the start of a fragment is joined to the backlog, unless an archive spans the two.
  Backlog::Seam seam;
  if (!backlog_.empty() && bytes.size() > Backlog::kInlineBytes) {
    const archive::Window start =
        backlog_.join({bytes.substr(0, Backlog::kInlineBytes), window.start}, seam);
    read(start, /*ends=*/false);
    if (needed_from() < window.start) {
      backlog_.keep(start, needed_from());
      window = backlog_.join({window.from(start.end()), start.end()}, seam);
    }
  } else if (!backlog_.empty()) {
    window = backlog_.join(window, seam);
  }
  read(window, ends);
  if (members_.is_stopped()) return false;
  backlog_.keep(window, ends ? end_ : needed_from());
  if (ends) {
    anchors_.end_stream(end_);
    checked_file_ = std::string_view::npos;
    has_told_of_limit_ = false;
  }
  return !members_.is_stopped();
}

size_t ArchiveReader::pending() const {
  if (!attempt_.unpacker && members_.is_all_cleared()) return std::string_view::npos;
  const size_t cleared = std::max(members_.cleared(), released_);
  return cleared < end_ ? cleared : std::string_view::npos;
}

bool ArchiveReader::unpacks_a_file() const {
  return is_in_container() || attempt_.format == &Format::kZip || attempt_.format == &Format::kPack;
}

size_t ArchiveReader::footprint() const {
  return backlog_.footprint() + members_.footprint() + anchors_.footprint() +
         (attempt_.unpacker ? attempt_.unpacker->footprint() : 0);
}

void ArchiveReader::read(archive::Window window, bool ends) {
  ByteFinder signatures(window.bytes, ByteClass::kSignature);
  for (bool more = true; more && !members_.is_stopped();) {
    more = attempt_.unpacker ? unpack(window, ends) : search(window, signatures, ends);
  }
}

size_t ArchiveReader::needed_from() const {
  const size_t first = can_go_back() ? std::min(attempt_.unproven, cursor_) : cursor_;
  return first - std::min(first, archive::kLookBack);
}

bool ArchiveReader::can_go_back() const {
  return attempt_.unpacker && cursor_ <= attempt_.unproven + kMaxUnprovenBytes;
}

bool ArchiveReader::search(archive::Window window, ByteFinder& signatures, bool ends) {
  const auto [signature, at] = archive::find_signature(signatures, cursor_ - window.start);
  cursor_ = window.start + at;
  if (checked_file_ != anchors_.file_start()) check_file_start(window);
  if (signature == Signature::kNone) return false;
  if (!meet(signature, window) && !ends) return false;
  if (!attempt_.unpacker) ++cursor_;
  return true;
}

// Formats that we do not open are looked for only where a file starts.
void ArchiveReader::check_file_start(archive::Window window) {
  const size_t start = anchors_.file_start();
  if (start >= cursor_) return;
  // An archive that we open has been unpacked from there, if the start has left the window.
  const auto opacity =
      start < window.start ? archive::Opacity{} : archive::opacity_of(window.from(start));
  if (opacity.is_known) checked_file_ = start;
  if (opacity.trouble) members_.report(*opacity.trouble);
}

bool ArchiveReader::meet(Signature signature, archive::Window window) {
  if (signature == Signature::kPartial) return false;
  anchors_.reach(cursor_);
  const bool starts_file = cursor_ == anchors_.file_start();
  switch (signature) {
    case Signature::kBlankLine: anchors_.on_blank_line(window, cursor_); break;
    case Signature::kTar: anchors_.on_tar_magic(window, cursor_); break;
    case Signature::kZipEnd: return anchors_.on_zip_end(window, cursor_);
    case Signature::kZipEntry: return meet_zip_entry(window);
    case Signature::kPack:
      if (admit(Format::kPack)) {
        const std::string_view before = window.before(cursor_);
        begin(Format::kPack, starts_file || archive::Anchors::ends_git_commands(before),
              archive::make_pack_unpacker(before));
      }
      break;
    default:
      if (const Format& format = signature == Signature::kGzip ? Format::kGzip : Format::kZstd;
          admit(format)) {
        members_.count_member();
        begin(format, starts_file, archive::make_frame_unpacker(signature));
      }
  }
  return true;
}

bool ArchiveReader::meet_zip_entry(archive::Window window) {
  const bool is_anchored = anchors_.anchors_zip_entry(window, cursor_);
  if (!is_anchored) {
    const std::string_view header = window.from(cursor_);
    if (header.size() < archive::kZipMethodEnd) return false;
    if (!archive::is_packed_zip_entry(header)) return true;
  }
  if (admit(Format::kZip) && (!is_anchored || anchors_.enter_zip_entry(cursor_))) {
    begin(Format::kZip, is_anchored, archive::make_zip_unpacker(is_anchored ? &anchors_ : nullptr));
  }
  return true;
}

// Whether another archive is within the limits. A row of those that are not is told of once.
bool ArchiveReader::admit(const Format& format) {
  std::optional<std::string_view> cause = members_.overdraft();
  if (wasted_ > kWasteAllowance + (2 * cursor_)) {
    cause = "the data is full of archive signatures that do not unpack; send it in parts";
  }
  if (!std::exchange(has_told_of_limit_, cause.has_value()) && cause) {
    members_.report({Trouble::Kind::kOverLimit, format.name, *cause});
  }
  return !cause;
}

void ArchiveReader::begin(const Format& format, bool is_anchored,
                          std::unique_ptr<archive::Unpacker> unpacker) {
  members_.charge(format.set_up_work);
  members_.settle(cursor_);
  attempt_ = {std::move(unpacker), &format, is_anchored, cursor_ + 1};
}

bool ArchiveReader::unpack(archive::Window window, bool ends) {
  using enum Progress::State;
  const Progress progress =
      attempt_.unpacker->step({window.from(cursor_), cursor_}, ends, members_);
  cursor_ += progress.consumed;
  if (progress.proven) attempt_.unproven = cursor_;
  if (progress.settled) members_.settle(progress.state == kStarved ? window.end() : cursor_);

  const Format& format = *attempt_.format;
  if (progress.state == kDone) {
    finish();
  } else if (progress.state == kBroken) {
    give_up(Trouble::Kind::kBroken, format.corrupt);
  } else if (progress.state == kOpaque || progress.state == kOverLimit) {
    give_up(progress.state == kOpaque ? Trouble::Kind::kOpaque : Trouble::Kind::kOverLimit,
            progress.cause);
  } else if (const auto cause = members_.overdraft()) {
    has_told_of_limit_ = true;
    give_up(Trouble::Kind::kOverLimit, *cause);
  } else if (cursor_ > std::max(members_.cleared(), released_) + kMaxHeldCodedBytes) {
    give_up(Trouble::Kind::kOverLimit,
            "over 512 KiB of an archive unpacks to next to nothing; pack it again");
  } else if (progress.state == kStarved) {
    if (!ends) return false;
    give_up(Trouble::Kind::kBroken, format.cut_off);
  }
  return true;
}

void ArchiveReader::give_up(Trouble::Kind kind, std::string_view cause) {
  bool is_news = attempt_.is_anchored || kind == Trouble::Kind::kOverLimit;
  if (attempt_.is_anchored && attempt_.format == &Format::kZip) {
    if (kind == Trouble::Kind::kOpaque) {
      is_news = anchors_.note_opaque_zip_entry();
    } else {
      anchors_.abandon_zip();
    }
  }
  if (is_news) members_.report({kind, attempt_.format->name, cause});
  members_.write({}, /*ends_member=*/true);

  if (!attempt_.is_anchored || kind != Trouble::Kind::kOpaque) {
    wasted_ += attempt_.format->set_up_work;
  }
  if (kind != Trouble::Kind::kOverLimit && can_go_back() && cursor_ > attempt_.unproven) {
    wasted_ += cursor_ - attempt_.unproven;
    cursor_ = attempt_.unproven;
  }
  cursor_ = std::max(cursor_, attempt_.unproven);
  finish();
}

void ArchiveReader::finish() {
  members_.settle(cursor_);
  attempt_ = {};
}

}  // namespace exeat::inspect
