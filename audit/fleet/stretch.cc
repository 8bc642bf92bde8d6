#include "audit/fleet/stretch.h"

#include <fmt/ranges.h>
#include <zstd.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/ascii.h"

namespace exeat::audit {
namespace {

// Every request pays for this. It still finds the members that repeat, and the hashes do not.
constexpr int kQuickLevel = -5;

}  // namespace

void StretchMaker::add(const Envelope& envelope, std::string_view line) {
  if (empty()) row_.first_seq = envelope.seq;
  row_.last_seq = envelope.seq;
  if (empty() || envelope.time < earliest_) earliest_ = envelope.time;
  if (empty() || envelope.time > latest_) latest_ = envelope.time;
  if (std::ranges::find(types_, envelope.type) == types_.end()) types_.emplace_back(envelope.type);
  last_line_at_ = lines_.size();
  lines_.append(line).push_back('\n');
}

store::StretchRow StretchMaker::describe() const {
  store::StretchRow row = row_;
  row.earliest = parse_time(earliest_).value_or(WallTime());
  row.latest = parse_time(latest_).value_or(WallTime());
  row.types = fmt::format("{}", fmt::join(types_, " "));
  const std::string_view last = std::string_view(lines_).substr(last_line_at_);
  row.last_hash = LineHash::of(last.substr(0, last.size() - 1)).view();
  return row;
}

Result<store::StretchRow> StretchMaker::finish() {
  store::StretchRow row = describe();
  row.packed.resize(ZSTD_compressBound(lines_.size()));
  const size_t size = ZSTD_compress(row.packed.data(), row.packed.size(), lines_.data(),
                                    lines_.size(), kQuickLevel);
  lines_.clear();
  types_.clear();
  if (ZSTD_isError(size) != 0) return fail("cannot compress records: {}", ZSTD_getErrorName(size));
  row.packed.resize(size);
  return row;
}

Result<std::string> lines_of(const store::StretchRow& row) {
  const uint64_t size = ZSTD_getFrameContentSize(row.packed.data(), row.packed.size());
  std::string lines(size <= StretchMaker::kFullBytes + kMaxRecordBytes ? size : 0, '\0');
  if (lines.empty() ||
      ZSTD_decompress(lines.data(), lines.size(), row.packed.data(), row.packed.size()) != size) {
    return fail("records {} to {} do not unpack", row.first_seq, row.last_seq);
  }
  return lines;
}

bool fits(const store::StretchRow& row, std::string_view lines) {
  StretchMaker again;
  while (!lines.empty()) {
    const std::string_view line = take_until(lines, '\n');
    const std::optional<Envelope> envelope = read_envelope(line);
    if (!envelope) return true;  // Which verifying the lines has better words for.
    again.add(*envelope, line);
  }
  const auto terms_of = [](const store::StretchRow& each) {
    return std::tie(each.first_seq, each.last_seq, each.earliest, each.latest, each.types);
  };
  const store::StretchRow found = again.describe();
  return terms_of(found) == terms_of(row);
}

}  // namespace exeat::audit
