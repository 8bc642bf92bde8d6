// What the host makes of an agent that lies about files.

#include <doctest/doctest.h>

#include "base/digest.h"
#include "sandbox-launcher/files/changes.h"
#include "sandbox-launcher/host/json_line.h"
#include "tests/support/scratch.h"

namespace exeat::launcher {
namespace {

using Kind = Entry::Kind;
using testing::check_error;
using testing::must;

Frame entry(std::string path, Kind kind, uint64_t size = 0) {
  return {FrameType::kEntry, Entry{.path = std::move(path), .kind = kind, .size = size}.encode()};
}

// Of an agent that says `frames` whatever it is asked, and then nothing.
Result<Changes> changes_from(const std::vector<Frame>& frames, uint64_t most_bytes = 100) {
  auto [ours, theirs] = must(JsonLine::socket_pair());
  ByteQueue said;
  for (const Frame& frame : frames) put_frame(said, frame.type, frame.payload);
  must(write_all(theirs.get(), said.view(), "a socket"));
  Channel channel(std::move(ours), Duration(200));
  return collect_changes(channel, "/workspace", {}, {}, most_bytes);
}

TEST_CASE("a listing must be a tree below its top") {
  const Frame top = entry("", Kind::kFolder);
  for (const char* const path : {"..", "../a", "/etc/a", "a/../../b", "./a", "a//b", "a/"}) {
    check_error(changes_from({top, entry(path, Kind::kFile)}), "a path leaves its folder");
  }
  check_error(changes_from({top, entry(std::string(256, 'a'), Kind::kFile)}), "too long");
  check_error(changes_from({top, entry("a", Kind::kLink), entry("a/b", Kind::kFile)}),
              "in no folder");
  check_error(changes_from({top, entry("a", Kind::kFolder), entry("a", Kind::kLink)}), "twice");
  check_error(changes_from({top, {FrameType::kEntry, "a"}}), "malformed");
  check_error(changes_from({{FrameType::kDone}}), "out of place");
  check_error(changes_from({top}), "has not answered");
}

TEST_CASE("a file is taken only as far as its stated size, and the disk's") {
  const Frame done{FrameType::kDone};
  std::vector<Frame> frames{entry("", Kind::kFolder), entry("a", Kind::kFile, 3), done};
  CHECK(testing::contains(must(changes_from(frames, 2)).at(1).held, "larger than"));

  SUBCASE("as stated") {
    frames.insert(frames.end(), {{FrameType::kData, "abc"}, done});
    CHECK(must(changes_from(frames)).at(1).after.value().digest == sha256("abc").hex());
  }
  SUBCASE("more") {
    frames.insert(frames.end(), {{FrameType::kData, "abcd"}, done});
    check_error(changes_from(frames), "not of the size");
  }
  SUBCASE("pieces that say nothing") {
    frames.push_back({FrameType::kData});
    check_error(changes_from(frames), "broke the rules");
  }
}

TEST_CASE("no mode but the nine permission bits comes through") {
  CHECK(must(Entry::decode(Entry{.path = "a", .mode = 06755}.encode())).mode == 0755);
}

}  // namespace
}  // namespace exeat::launcher
