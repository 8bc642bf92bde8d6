#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/byte_sink.h"
#include "inspect/decode_bill.h"
#include "inspect/inspector.h"
#include "inspect/json_repair.h"
#include "inspect/match.h"

namespace exeat::inspect {

class Stack;
struct Sighting;

// The run of token bytes that ends a stream is held back once it is this long, up to the bound.
// Neither depends on any secret: holding "a possible prefix" would spell the secret out.
constexpr size_t kMinHeldRun = 8;
constexpr size_t kMaxHeldRun = kMaxSecretSpan;

// Judges a stream of bytes through all its layers of encoding: says what may leave, and masks it.
class TextScanner {
 public:
  enum class Role : uint8_t {
    kBody,
    kMessage,  // As a body, but it may be one piece of a file.
    kDecoded,  // What a coding holds. It cannot be masked.
    kCoded,    // The coded bytes themselves, for the sake of those that a decoder skips.
  };

  // Where a stream has several scanners, they share its `bill`, which must outlive them. Its owner
  // counts what is received, and clears the work.
  TextScanner(Inspector inspector, Direction direction, Role role, DecodeBill* bill = nullptr);
  TextScanner(TextScanner&& other) noexcept;
  TextScanner& operator=(TextScanner&& other) noexcept;
  ~TextScanner();

  // Writes to `sink`, if there is one, the bytes that it clears.
  Verdict feed(std::string_view bytes, bool last, ByteSink* sink);

  // As feed(), where `bytes` end with a whole message: nothing is held back for what follows.
  Verdict feed_message_end(std::string_view bytes, ByteSink& sink);
  // The same verdict, but `bytes` wait for the next call, which may yet mask them.
  Verdict hold_message_end(std::string_view bytes);
  // As Scanner's.
  void switch_to(Inspector inspector);
  size_t footprint() const;

  // How many bytes of the stream may leave.
  size_t cleared() const { return cleared_; }
  // How many candidates have been looked at.
  size_t effort() const;

 private:
  size_t follow_run(std::string_view bytes);
  Verdict scan(std::string_view bytes, Ending ending);
  Verdict scan_message_end(std::string_view bytes);
  bool judge(const Sighting& sighting);
  void release(std::string_view bytes, size_t held, ByteSink* sink);
  void write(std::string_view bytes, size_t offset, ByteSink& sink);

  std::unique_ptr<Stack> stack_;
  Direction direction_;
  Role role_;
  bool holds_back_ = false;

  // Offsets in the stream.
  size_t received_ = 0;
  size_t cleared_ = 0;

  std::string held_;  // Unmasked.
  size_t run_ = 0;
  bool holds_run_ = false;
  Tally tally_;
  std::vector<Match> masks_;  // Those that reach into what has not left.
  std::optional<JsonRepair> json_;
};

}  // namespace exeat::inspect
