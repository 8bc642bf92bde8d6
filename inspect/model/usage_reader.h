#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/pinned.h"
#include "inspect/decoder.h"

namespace exeat::inspect::model {

// Reads how many tokens a provider says that it has used, from an answer as it streams: JSON,
// server-sent events or WebSocket frames. Text that a model writes is escaped, and cannot pose as
// the provider's.
class UsageReader : Pinned {
 public:
  // What several reports in one answer mean.
  enum class Reports : uint8_t { kRunningTotals, kEachItsOwn };

  // It reads nothing of a coding that it does not know.
  UsageReader(std::string_view content_encoding, Reports reports);
  ~UsageReader();

  // The scanner must have passed `bytes`, which bounds what they decode to.
  void feed(std::string_view bytes);

  // Each is 0 until it is reported. Input includes what was read from a cache, or written to one.
  uint64_t input() const { return input_; }
  uint64_t output() const { return output_; }
  // For an estimate, where there is no report.
  uint64_t events() const { return events_; }
  uint64_t bytes() const { return bytes_; }

 private:
  void decode(size_t depth, std::string_view bytes);
  void read(std::string_view text);
  // Whether `rest`, which starts at the name, holds all that is needed to tell.
  bool read_report(std::string_view rest);

  std::vector<std::unique_ptr<Decoder>> decoders_;
  bool is_readable_ = true;
  Reports reports_;
  // What a report may yet begin in.
  std::string tail_;
  char last_byte_ = '\n';
  uint64_t input_ = 0;
  uint64_t output_ = 0;
  uint64_t events_ = 0;
  uint64_t bytes_ = 0;
};

// Whether a POST to this path asks a model for something that is paid for in tokens.
bool asks_a_model(std::string_view path);
// Whether a GET of it gives an answer that was made in the background, with its report.
bool fetches_an_answer(std::string_view path);

}  // namespace exeat::inspect::model
