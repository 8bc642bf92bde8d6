#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "audit/batch.h"
#include "audit/text_buffer.h"
#include "base/signing.h"

// The form of a line, and how it is tied to the one before.
namespace exeat::audit {

// Readers hold a whole line in memory, so the writer makes none longer than this.
constexpr size_t kMaxRecordBytes = size_t{16} * 1024 * 1024;

// A SHA-256 in lower-case hex.
class LineHash {
 public:
  static constexpr size_t kDigits = 64;

  // All zeros: what stands before the first record.
  LineHash() { digits_.fill('0'); }
  static LineHash of(std::string_view line);
  static std::optional<LineHash> parse(std::string_view digits);

  std::string_view view() const { return {digits_.data(), digits_.size()}; }
  bool operator==(const LineHash&) const = default;

 private:
  std::array<char, kDigits> digits_{};
};

// The last record of a chain so far.
struct Link {
  uint64_t seq = 0;
  LineHash hash;

  bool operator==(const Link&) const = default;
};

// The members that begin every line, as views into it.
struct Envelope {
  std::string_view gateway;
  uint64_t seq = 0;
  std::string_view time;
  std::string_view type;
  std::string_view prev;
};

// Adds the line that follows `last`, with its line end, and returns the new last link.
Link write_line(TextBuffer& out, const Link& last, std::string_view gateway, std::string_view time,
                const Batch::Entry& entry);
Result<Link> write_signed_line(TextBuffer& out, const Link& last, std::string_view gateway,
                               std::string_view time, const Batch::Entry& entry,
                               const Signer& signer);

// Nothing unless the line begins and ends as write_line() makes them. The other members are not
// looked at.
std::optional<Envelope> read_envelope(std::string_view line);

// Why read_envelope() refused a line, as in "the line ...".
std::string_view why_not_a_record(std::string_view line);

}  // namespace exeat::audit
