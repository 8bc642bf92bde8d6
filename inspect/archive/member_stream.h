#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "inspect/archive/contents.h"
#include "inspect/checkpoints.h"
#include "inspect/decode_bill.h"
#include "inspect/decoder.h"

namespace exeat::inspect::archive {

// Where unpacked bytes go. It pays for them, and knows which packed bytes they hold back. Once the
// contents have said stop, it passes nothing more on.
class MemberStream {
 public:
  struct Decoded : Decoder::Step {
    std::string_view bytes;
    bool is_starved = false;
  };
  using Buffer = std::array<char, size_t{32} << 10>;

  MemberStream(Contents& contents, DecodeBill& bill) : contents_(contents), bill_(bill) {}

  // Takes a step of `decoder`, and pays for it.
  Decoded decode(Decoder& decoder, std::string_view input, Buffer& buffer);
  // For work that is worth so many decoded bytes.
  void charge(size_t bytes);
  void count_member();
  // The cause, if the bill is over a limit.
  std::optional<std::string_view> overdraft() const;

  void write(std::string_view bytes, bool ends_member);
  void pause();
  void report(Trouble trouble);
  bool is_stopped() const { return stopped_; }

  // All that the input before `offset` holds has been written.
  void settle(size_t offset);
  // The offset up to which the input may leave.
  size_t cleared() const { return checkpoints_.cleared(contents_.cleared()); }
  bool is_all_cleared() const { return written_ == 0 || contents_.cleared() >= written_; }
  size_t footprint() const { return checkpoints_.footprint(); }

 private:
  Contents& contents_;
  DecodeBill& bill_;
  Checkpoints checkpoints_;
  size_t written_ = 0;
  bool in_member_ = false;
  bool stopped_ = false;
};

}  // namespace exeat::inspect::archive
