#include "audit/find/index.h"

#include <fcntl.h>

#include <algorithm>
#include <unordered_map>

#include "audit/binary.h"
#include "audit/files.h"
#include "audit/members.h"
#include "base/ascii.h"
#include "base/digest.h"
#include "base/json.h"

namespace exeat::audit {

namespace {

// The file: a header (this line, the segment's size, its earliest and latest time) and a body, each
// followed by a check. The body has the sizes of the blocks, and then for each term the steps
// between the numbers of its blocks.
constexpr std::string_view kFirstLine = "exeat index 1\n";
constexpr size_t kWide = 8;
constexpr size_t kTimeBytes = 24;
constexpr size_t kHeaderBytes = kFirstLine.size() + kWide + (2 * kTimeBytes) + kWide;
constexpr size_t kMaxFileBytes = size_t{256} << 20U;

constexpr auto kKeys = std::to_array<std::string_view>(
    {"sandbox", "sandbox_name", "host", "decision", "user", "credential", "would_deny"});
// A result has none of the others.
constexpr size_t kKeysOfResult = 4;

std::string with_check(std::string bytes) {
  bytes += sha256(bytes).view().substr(0, kWide);
  return bytes;
}

// Empty unless the check holds.
std::string_view checked(std::string_view bytes) {
  const std::string_view content = bytes.substr(0, bytes.size() - std::min(bytes.size(), kWide));
  return bytes.substr(content.size()) == sha256(content).view().substr(0, kWide) ? content : "";
}

class Builder {
 public:
  bool add_block(std::string_view block) {
    append_varint(sizes_, block.size());
    ++blocks_;
    size_ += block.size();
    while (!block.empty()) {
      const std::string_view line = take_until(block, '\n');
      const std::optional<Envelope> envelope = read_envelope(line);
      if (!envelope || envelope->time.size() != kTimeBytes || !add_record(*envelope, line)) {
        return false;
      }
    }
    return true;
  }

  std::string bytes() const {
    std::string header(kFirstLine);
    append_fixed(header, size_, kWide);
    std::string body;
    append_varint(body, blocks_);
    body += sizes_;
    for (const auto& [term, postings] : terms_) {
      append_fixed(body, term, kWide);
      append_varint(body, postings.steps.size());
      body += postings.steps;
    }
    return with_check(header + earliest_ + latest_) + with_check(std::move(body));
  }

 private:
  struct Postings {
    uint64_t last_block = 0;
    std::string steps;
  };

  void add(std::string_view key, std::string_view stored) {
    if (stored.empty()) return;
    Postings& postings = terms_[term_of(key, stored)];
    if (postings.last_block != blocks_) {
      append_varint(postings.steps, blocks_ - postings.last_block);
    }
    postings.last_block = blocks_;
  }

  bool add_record(const Envelope& envelope, std::string_view line) {
    if (envelope.time < earliest_) earliest_ = envelope.time;
    if (envelope.time > latest_) latest_ = envelope.time;
    add("type", envelope.type);
    if (envelope.type != "request" && envelope.type != "result") return add_any(line);
    line.remove_prefix(envelope.prev.data() + envelope.prev.size() - line.data());
    for (const std::string_view key :
         std::span(kKeys).first(envelope.type == "result" ? kKeysOfResult : kKeys.size())) {
      add(key, stored_at(line, key));
    }
    return true;
  }

  bool add_any(std::string_view line) {
    const Result<json::value> record = parse_json(line);
    if (!record) return false;
    for (const std::string_view key : kKeys) add(key, as_stored(view_at(*record, key)));
    return true;
  }

  uint64_t size_ = 0;
  // So far, which is also the number of the one being added.
  uint64_t blocks_ = 0;
  std::string sizes_;
  std::string earliest_ = std::string(kTimeBytes, '9');
  std::string latest_ = std::string(kTimeBytes, '0');
  std::unordered_map<Term, Postings> terms_;
};

// Sets `bit` for each block in `steps`.
void mark_blocks(std::string_view steps, uint32_t bit, std::vector<uint32_t>& marks) {
  uint64_t block = 0;
  while (const std::optional<uint64_t> step = take_varint(steps)) {
    block += *step;
    if (block - 1 < marks.size()) marks[block - 1] |= bit;
  }
}

}  // namespace

// FNV-1a, without regard to letter case, which is how hosts are compared.
Term term_of(std::string_view key, std::string_view stored) {
  Term hash = 0xCBF29CE484222325;
  for (const std::string_view part : {key, std::string_view("="), stored}) {
    for (const char c : part) hash = (hash ^ static_cast<uint8_t>(to_lower(c))) * 0x100000001B3;
  }
  return hash;
}

Result<std::string> Index::build(const SegmentFile& segment) {
  Builder builder;
  EXEAT_TRY(segment.for_each_block([&](std::string_view block) -> Result<> {
    if (builder.add_block(block)) return {};
    return fail("cannot index {}, which has a line that is no record; run 'exeat audit verify'",
                segment.path());
  }));
  return builder.bytes();
}

std::optional<Index> Index::open(const std::string& path, const SegmentFile& segment) {
  const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string bytes;
  if (!file || !read_range(file.get(), 0, kHeaderBytes, bytes) || bytes.size() < kHeaderBytes) {
    return std::nullopt;
  }
  std::string_view header = checked(bytes);
  if (!header.starts_with(kFirstLine)) return std::nullopt;
  header.remove_prefix(kFirstLine.size());
  const Result<uint64_t> size = segment.size();
  if (!size || *size != fixed_number(header.substr(0, kWide))) return std::nullopt;
  Index index;
  index.path_ = path;
  index.earliest_ = header.substr(kWide, kTimeBytes);
  index.latest_ = header.substr(kWide + kTimeBytes);
  return index;
}

std::optional<std::vector<Span>> Index::find(const Conditions& conditions) const {
  const Result<std::string> bytes = read_file(path_, kMaxFileBytes);
  if (!bytes || bytes->size() < kHeaderBytes) return std::nullopt;
  std::string_view body = checked(std::string_view(*bytes).substr(kHeaderBytes));
  const std::optional<uint64_t> count = take_varint(body);
  if (!count || *count > body.size()) return std::nullopt;
  std::vector<Span> blocks(*count);
  uint64_t offset = 0;
  for (Span& block : blocks) {
    block = {offset, std::min<uint64_t>(take_varint(body).value_or(0), 4 * kMaxRecordBytes)};
    offset += block.size;
  }

  std::vector<uint32_t> marks(blocks.size());
  while (body.size() > kWide) {
    const Term term = fixed_number(body.substr(0, kWide));
    body.remove_prefix(kWide);
    const uint64_t size = take_varint(body).value_or(0);
    const std::string_view steps = body.substr(0, size);
    body.remove_prefix(steps.size());
    for (size_t i = 0; i < conditions.size(); ++i) {
      if (std::ranges::binary_search(conditions[i], term)) mark_blocks(steps, 1U << i, marks);
    }
  }
  std::vector<Span> found;
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (marks[i] + 1 == 1U << conditions.size()) found.push_back(blocks[i]);
  }
  return found;
}

}  // namespace exeat::audit
