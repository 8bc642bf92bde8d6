#pragma once

#include <memory>
#include <string>
#include <vector>

#include "audit/files.h"
#include "audit/log.h"
#include "audit/proof/verify.h"
#include "base/ascii.h"
#include "tests/support/scratch.h"

namespace exeat::audit {

using Lines = std::vector<std::string>;

inline Lines lines_of(const std::string& path) {
  const std::string text = testing::contents(path);
  Lines lines;
  for (std::string_view rest = text; !rest.empty();) lines.emplace_back(take_until(rest, '\n'));
  return lines;
}

inline void write_lines(const std::string& path, const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  testing::overwrite(path, text);
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  REQUIRE(at != std::string::npos);
  return text.replace(at, from.size(), to);
}

inline Batch notes(int count) {
  Batch batch;
  for (int i = 0; i < count; ++i) batch.add("note").text("word", "plain");
  return batch;
}

struct LogFolder {
  testing::Scratch scratch;
  std::string folder = scratch.path("audit");
  // Null for a bare chain, as releases without checkpoints wrote it.
  std::shared_ptr<const Signer> signer;
  bool key_is_new = false;

  std::string segment(uint64_t first_seq) const { return segment_at(folder, first_seq).path; }

  std::unique_ptr<Log> open(uint64_t segment_bytes = Settings().segment_bytes) const {
    return testing::must(Log::open(folder, {signer, key_is_new}, {.segment_bytes = segment_bytes}));
  }

  // One life of a gateway. With `segment_bytes` of 1 it leaves an empty segment behind its own.
  void write(const Batch& batch, uint64_t segment_bytes = Settings().segment_bytes) const {
    testing::must(open(segment_bytes)->append(batch));
  }

  Verdict sound() const {
    Verdict verdict = testing::must(verify(folder));
    REQUIRE_MESSAGE(!verdict.fault, verdict.fault->detail);
    return verdict;
  }
};

inline std::shared_ptr<const Signer> signer_of(char seed) {
  return testing::must(make_signer(Secret(std::string(kSeedBytes, seed))));
}

struct SignedLogFolder : LogFolder {
  SignedLogFolder() { signer = signer_of('a'); }

  Verdict judged(const std::string& path, const std::vector<std::string>& witnesses = {}) const {
    return testing::must(verify(path, {{signer->public_key()}, witnesses}));
  }
};

}  // namespace exeat::audit
