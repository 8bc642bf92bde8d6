#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "base/pinned.h"
#include "inspect/archive/anchors.h"
#include "inspect/archive/contents.h"
#include "inspect/archive/member_stream.h"
#include "inspect/archive/unpacker.h"
#include "inspect/archive/window.h"
#include "inspect/decode_bill.h"

namespace exeat::inspect {

using Trouble = archive::Trouble;

// Finds archives anywhere in a stream by their signatures, and unpacks them. Whoever feeds it scans
// the stream itself, so what is not compressed is no member.
//
// A fault is trouble only where the signature is anchored (see Anchors). Elsewhere it shows that
// the signature was chance. Either way the search goes back to the bytes that were taken for part
// of the archive.
class ArchiveReader : Pinned {
 public:
  using Contents = archive::Contents;
  using Trouble = archive::Trouble;

  // Both must outlive it. It allocates nothing until it meets an archive.
  ArchiveReader(Contents& contents, DecodeBill& bill) : members_(contents, bill) {}

  // False: stopped. After `ends` it takes a new, unrelated stream, and offsets run on.
  bool feed(std::string_view bytes, bool ends);
  // The offset of the first byte that may not leave yet; npos if there is none. It never goes back.
  size_t pending() const;
  // For Contents to ask. Whether a trouble is about one file of a tar or a zip; and whether a
  // member is, or is an object of a pack.
  bool is_in_container() const { return anchors_.is_in_container(); }
  bool unpacks_a_file() const;
  size_t footprint() const;

 private:
  struct Format;

  // The archive that is being unpacked.
  struct Attempt {
    std::unique_ptr<archive::Unpacker> unpacker;
    const Format* format = nullptr;
    bool is_anchored = false;
    size_t unproven = 0;  // Where the search goes on after a fault.
  };

  void read(archive::Window window, bool ends);
  size_t needed_from() const;
  bool can_go_back() const;

  // These return false if they need more bytes.
  bool search(archive::Window window, ByteFinder& signatures, bool ends);
  bool meet(archive::Signature signature, archive::Window window);
  bool meet_zip_entry(archive::Window window);
  bool unpack(archive::Window window, bool ends);

  void check_file_start(archive::Window window);
  bool admit(const Format& format);
  void begin(const Format& format, bool is_anchored, std::unique_ptr<archive::Unpacker> unpacker);
  void give_up(Trouble::Kind kind, std::string_view cause);
  void finish();

  archive::MemberStream members_;
  archive::Anchors anchors_{members_};
  Attempt attempt_;
  size_t end_ = 0;       // Of all that was fed.
  size_t cursor_ = 0;    // The first byte that is neither searched nor unpacked.
  size_t released_ = 0;  // Up to here, earlier fragments were free to leave.
  size_t checked_file_ = std::string_view::npos;
  size_t wasted_ = 0;  // On signatures that did not unpack.
  bool has_told_of_limit_ = false;
  archive::Backlog backlog_;
};

}  // namespace exeat::inspect
