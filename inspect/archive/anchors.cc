#include "inspect/archive/anchors.h"

#include <charconv>
#include <utility>

#include "base/ascii.h"
#include "inspect/archive/signature.h"

namespace exeat::inspect::archive {
namespace {

using namespace std::string_view_literals;

constexpr size_t kTarBlockBytes = 512;
constexpr size_t kZipEndBytes = 22;

// Whether `text` ends with a multipart boundary and header lines, but for the last line feed.
bool ends_part_head(std::string_view text) {
  while (text.ends_with('\r')) {
    const size_t start = text.rfind('\n') + 1;
    const std::string_view line = text.substr(start);
    if (line.starts_with("--")) return true;
    if (start == 0 || line.find(':') == std::string_view::npos) break;
    text = text.substr(0, start - 1);
  }
  return false;
}

// The bytes of data after a tar header. GNU tar writes a size of 8 GiB or more in binary.
std::optional<uint64_t> tar_data_size(std::string_view header) {
  // Links, devices, folders and pipes have none, whatever they state.
  if (header[156] >= '1' && header[156] <= '6') return 0;
  const std::string_view field = header.substr(124, 12);
  uint64_t size = 0;
  if (field[0] == '\x80') {
    for (const char byte : field.substr(4)) size = (size << 8U) | static_cast<uint8_t>(byte);
    return size;
  }
  const std::string_view digits = trim(field);
  if (std::from_chars(digits.begin(), digits.end(), size, 8).ec != std::errc{}) return std::nullopt;
  return size;
}

bool is_tar_file(std::string_view header) {
  return "07\0"sv.find(header[156]) != std::string_view::npos;
}

// Whether `before` ends with the descriptor of the `size` bytes that it ends, in either width.
bool ends_zip_descriptor(std::string_view before, size_t size) {
  const auto has_width = [&](size_t width) {
    if (before.size() < width) return false;
    const std::string_view descriptor = before.substr(before.size() - width);
    return descriptor.starts_with("PK\7\x08") &&
           little_endian(descriptor, 8, 4) == static_cast<uint32_t>(size - width);
  };
  return has_width(16) || has_width(24);
}

// Of a zip on one disk, unlike the same four bytes in a program.
bool looks_like_zip_end(std::string_view record) {
  const uint64_t disks = little_endian(record, 4, 4);
  return (disks == 0 || disks == UINT32_MAX) && record.substr(8, 2) == record.substr(10, 2);
}

}  // namespace

bool Anchors::ends_git_commands(std::string_view before) {
  return before.ends_with("0000") && before.find(" refs/") != std::string_view::npos;
}

void Anchors::on_blank_line(Window window, size_t offset) {
  if (ends_part_head(window.before(offset))) file_start_ = offset + kBlankLineBytes;
}

void Anchors::on_tar_magic(Window window, size_t offset) {
  if (window.before(offset).size() < kTarMagicAt) return;
  const size_t start = offset - kTarMagicAt;
  const bool goes_on = is_in(Container::Kind::kTar) && start == open_.back().next_tar_header();
  if (!goes_on && start != file_start_) return;
  const std::optional<uint64_t> size = tar_data_size(window.from(start));
  if (!size || (!goes_on && !enter(Container::Kind::kTar, start))) return;
  Container& tar = open_.back();
  tar.data_start = start + kTarBlockBytes;
  tar.data_end = end_of(tar.data_start, *size);
  if (*size > 0 && is_tar_file(window.from(start))) file_start_ = tar.data_start;
}

bool Anchors::on_zip_end(Window window, size_t offset) {
  if (!is_in(Container::Kind::kZip)) return true;
  Container& zip = open_.back();
  const std::string_view record = window.from(offset);
  if (record.size() < kZipEndBytes) return false;
  if (zip.data_end == kUnknown ? looks_like_zip_end(record) : offset >= zip.data_end) {
    zip.kind = Container::Kind::kZipComment;
    zip.data_end = offset + kZipEndBytes + little_endian(record, 20, 2);
  }
  return true;
}

bool Anchors::anchors_zip_entry(Window window, size_t offset) const {
  if (offset == file_start_) return true;
  if (!is_in(Container::Kind::kZip)) return false;
  const Container& zip = open_.back();
  if (zip.data_end != kUnknown) return offset >= zip.data_end;
  return ends_zip_descriptor(window.before(offset), offset - zip.data_start);
}

bool Anchors::enter_zip_entry(size_t offset) {
  return offset != file_start_ || enter(Container::Kind::kZip, offset);
}

void Anchors::enter_zip_data(size_t start, std::optional<uint64_t> size, bool stored) {
  open_.back().data_start = start;
  open_.back().data_end = size ? end_of(start, *size) : kUnknown;
  if (stored && size != 0) file_start_ = start;
}

bool Anchors::note_opaque_zip_entry() {
  return !std::exchange(open_.back().has_opaque_entry, true);
}

bool Anchors::enter(Container::Kind kind, size_t offset) {
  if (open_.size() == kMaxContainers) {
    members_.report({Trouble::Kind::kOverLimit, kind == Container::Kind::kTar ? "tar" : "zip",
                     "archives are nested too deeply; unpack the inner ones"});
    return false;
  }
  size_t limit = kUnknown;
  if (!open_.empty()) {
    const Container& outer = open_.back();
    limit = offset < outer.data_end ? std::min(outer.limit, outer.data_end) : outer.limit;
  }
  open_.push_back({.kind = kind, .limit = limit, .data_start = offset, .data_end = offset});
  return true;
}

void Anchors::close(size_t offset) {
  const Container last = open_.back();
  open_.pop_back();
  if (last.kind != Container::Kind::kZip && last.data_end <= std::min(offset, last.limit)) return;
  const bool tar = last.kind == Container::Kind::kTar;
  members_.report({Trouble::Kind::kBroken, tar ? "tar" : "zip",
                   tar ? "the tar archive ends inside a member; send all of it in one request"
                       : "the zip archive ends too early; send all of it in one request"});
}

bool Anchors::Container::is_over_at(size_t offset) const {
  if (offset >= limit) return true;
  if (kind == Kind::kTar) return offset > next_tar_header() + kTarMagicAt;
  return kind == Kind::kZipComment && offset >= data_end;
}

size_t Anchors::Container::next_tar_header() const {
  return data_end + ((data_start - data_end) % kTarBlockBytes);
}

}  // namespace exeat::inspect::archive
