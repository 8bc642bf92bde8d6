#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "inspect/archive/member_stream.h"
#include "inspect/archive/window.h"

namespace exeat::inspect::archive {

// Tars and zips within each other, with no compression between them.
constexpr size_t kMaxContainers = 8;

// Where data of a stated size ends. A size that no stream reaches does not wrap around.
constexpr size_t end_of(size_t start, uint64_t size) {
  return start + std::min<uint64_t>(size, SIZE_MAX / 2);
}

// Knows where a file starts: with the stream, a multipart part, a tar member or a stored zip entry.
// A signature there is no chance, so a fault in what follows is trouble. To know this it follows
// the tars and zips that start at such places, and it reports those that are cut off.
class Anchors {
 public:
  explicit Anchors(MemberStream& members) : members_(members) {}

  // Of the latest file. It can lie ahead of the search.
  size_t file_start() const { return file_start_; }
  // Whether a pack after these bytes is the pack of a push.
  static bool ends_git_commands(std::string_view before);

  // The search is at `offset`. Comes before each of the calls below.
  void reach(size_t offset) {
    while (!open_.empty() && open_.back().is_over_at(offset)) close(offset);
  }
  void on_blank_line(Window window, size_t offset);
  void on_tar_magic(Window window, size_t offset);
  // False if it needs more bytes.
  bool on_zip_end(Window window, size_t offset);
  bool anchors_zip_entry(Window window, size_t offset) const;

  // For an entry that is anchored. False if it is nested too deeply.
  bool enter_zip_entry(size_t offset);
  void enter_zip_data(size_t start, std::optional<uint64_t> size, bool stored);
  // Whether this is the first time that it is asked, for this zip.
  bool note_opaque_zip_entry();
  void abandon_zip() { open_.pop_back(); }

  void end_stream(size_t offset) {
    while (!open_.empty()) close(offset);
    file_start_ = offset;
  }

  bool is_in_container() const { return !open_.empty(); }
  size_t footprint() const { return open_.size() * sizeof(Container); }

 private:
  static constexpr size_t kUnknown = SIZE_MAX;

  struct Container {
    enum class Kind : uint8_t { kTar, kZip, kZipComment };

    bool is_over_at(size_t offset) const;
    size_t next_tar_header() const;

    Kind kind = Kind::kTar;
    size_t limit = kUnknown;  // Where the member that holds it ends.
    // Of its latest member.
    size_t data_start = 0;
    size_t data_end = 0;
    bool has_opaque_entry = false;
  };

  bool is_in(Container::Kind kind) const { return !open_.empty() && open_.back().kind == kind; }
  bool enter(Container::Kind kind, size_t offset);
  void close(size_t offset);

  MemberStream& members_;
  std::vector<Container> open_;  // Outermost first.
  size_t file_start_ = 0;
};

}  // namespace exeat::inspect::archive
