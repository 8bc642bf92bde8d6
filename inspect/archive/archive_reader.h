#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/pinned.h"
#include "inspect/decode_bill.h"
#include "inspect/decoder.h"

namespace exeat::inspect {

// Finds archives anywhere in a stream by their signatures, and unpacks them.
class ArchiveReader : Pinned {
 public:
  struct Trouble {
    enum class Kind : uint8_t { kOpaque, kBroken, kOverLimit };

    Kind kind = Kind::kBroken;
    std::string_view name;   // Of the format. Static text, as is `cause`.
    std::string_view cause;  // With the cure.
  };

  // What the archives hold, as one stream of members.
  class Contents {
   public:
    virtual ~Contents() = default;

    // False: stop, the verdict is in.
    virtual bool take(std::string_view bytes, bool ends_member) = 0;
    // How many of all bytes taken so far may leave.
    virtual size_t cleared() const = 0;
    // False: stop. True: give that archive up and search on.
    virtual bool on_trouble(Trouble trouble) = 0;
  };

  // Both must outlive it. It allocates nothing until it meets an archive.
  ArchiveReader(Contents& contents, DecodeBill& bill) : contents_(contents), bill_(bill) {}

  // False: stopped. After `ends` it takes a new, unrelated stream, and offsets run on.
  bool feed(std::string_view bytes, bool ends);
  // The offset of the first byte that may not leave yet; npos if there is none.
  size_t pending() const { return decoder_ ? cleared_ : std::string_view::npos; }
  size_t footprint() const { return decoder_ ? decoder_->footprint() : 0; }

 private:
  bool search(std::string_view& bytes);
  bool unpack(std::string_view& bytes);
  bool give_up(Trouble::Kind kind, std::string_view cause);

  Contents& contents_;
  DecodeBill& bill_;
  std::unique_ptr<Decoder> decoder_;
  size_t matched_ = 0;  // Bytes of a signature.
  size_t offset_ = 0;
  size_t stream_start_ = 0;
  size_t cleared_ = 0;
  bool anchored_ = false;
};

using Trouble = ArchiveReader::Trouble;

}  // namespace exeat::inspect
