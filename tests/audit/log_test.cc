#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "base/digest.h"
#include "tests/audit/fixture.h"

namespace {
std::atomic<bool> disk_is_failing = false;
}  // namespace

// Takes the place of the C library's, since no real disk fails on request.
extern "C" int fdatasync(int fildes) {
  if (!disk_is_failing) return static_cast<int>(syscall(SYS_fdatasync, fildes));
  errno = EIO;
  return -1;
}

namespace exeat::audit {
namespace {

using namespace std::chrono_literals;
using namespace testing;

template <typename Condition>
bool eventually(Condition condition) {
  for (int i = 0; i < 3000 && !condition(); ++i) std::this_thread::sleep_for(10ms);
  return condition();
}

TEST_CASE("a record's members are one line of ASCII JSON") {
  Batch batch;
  batch.add("kinds")
      .text("empty", "")
      .text_or_null("absent", "")
      .text_or_null("present", "x")
      .number("least", INT64_MIN)
      .flag("no", false)
      .texts("none", {})
      .texts("two", Lines{"a", "\""});
  batch.add("hostile")
      .text("path", "\"}\n{\"v\":1\x1b\x7f\xff\\é")
      .json("nested", "[\r\n{\"k\":\"é\u2028 \"}]");
  CHECK(batch[0].type == "kinds");
  CHECK(batch[0].members ==
        R"(,"empty":"","absent":null,"present":"x")"
        R"(,"least":-9223372036854775808,"no":false,"none":[],"two":["a","\""])");
  CHECK(batch[1].members == R"(,"path":"\"}\n{\"v\":1\u001b\u007f\ufffd\\\u00e9")"
                            R"(,"nested":[{"k":"\u00e9\u2028 "}])");
}

TEST_CASE("batches are joined and cleared") {
  Batch batch = notes(1);
  Batch other;
  other.add("bare");
  other.add("last").number("n", 1);
  batch.add_all(other);
  REQUIRE(batch.size() == 3);
  CHECK(batch[1].type == "bare");
  CHECK(batch[1].members.empty());
  CHECK(batch[2].members == R"(,"n":1)");
  CHECK(batch.bytes() == notes(1).bytes() + other.bytes());
  batch.clear();
  CHECK(batch.empty());
  CHECK(batch.bytes() == 0);
}

TEST_CASE_FIXTURE(LogFolder, "lines have the documented form, across a restart") {
  const WallTime start = wall_now();
  write(notes(2));
  write(notes(1));
  const Lines lines = lines_of(segment(1));
  REQUIRE(lines.size() == 3);
  const std::string gateway(read_envelope(lines[0])->gateway);
  std::string prev(64, '0');
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view time = read_envelope(lines[i])->time;
    CHECK((start <= parse_time(time) && parse_time(time) <= wall_now()));
    CHECK(lines[i] == fmt::format(R"({{"v":1,"gateway":"{}","seq":{},"time":"{}","type":"note",)"
                                  R"("prev":"{}","word":"plain"}})",
                                  gateway, i + 1, time, prev));
    prev = sha256(lines[i]).hex();
  }
  CHECK(contents(head_path(folder)) ==
        fmt::format(R"({{"v":1,"gateway":"{}","seq":3,"hash":"{}"}})", gateway, prev) + '\n');
  CHECK(segment(1) == folder + "/00000000000000000001.jsonl");
  CHECK(mode_of(folder) == 0700);
  CHECK(mode_of(segment(1)) == 0600);
  CHECK(mode_of(head_path(folder)) == 0600);
}

TEST_CASE_FIXTURE(LogFolder, "each record has the time of its own append") {
  const auto log = open();
  for (int i = 0; i < 4; ++i) {
    std::this_thread::sleep_for(3ms);
    const WallTime before = wall_now();
    must(log->append(notes(1)));
    const std::optional<WallTime> time = parse_time(read_envelope(lines_of(segment(1))[i])->time);
    CHECK((before <= time && time <= wall_now()));
  }
}

TEST_CASE_FIXTURE(LogFolder, "threads share one chain, which verifies while it grows and rolls") {
  const auto log = open(2000);
  {
    std::vector<std::jthread> writers;
    writers.reserve(4);
    for (int i = 0; i < 4; ++i) {
      writers.emplace_back([&] {
        for (int turn = 0; turn < 100; ++turn) must(log->append(notes(2)));
      });
    }
    for (int i = 0; i < 5; ++i) {
      must(log->sync());
      sound();
    }
  }
  must(log->sync());
  CHECK(sound().last.seq == 800);
  CHECK(sound().segments > 1);
}

TEST_CASE_FIXTURE(LogFolder, "the chain goes on across segments and restarts") {
  write(notes(9), 1);
  write(notes(2), 1);
  write(notes(1));
  CHECK(lines_of(segment(10)).size() == 2);
  CHECK(sound().segments == 3);
  CHECK(sound().last.seq == 12);
}

TEST_CASE_FIXTURE(LogFolder, "the head moves up by itself") {
  const auto log = open();
  CHECK(sound().head_seq == 0);
  must(log->append(notes(2)));
  CHECK(eventually([&] { return sound().head_seq == 2; }));
}

TEST_CASE_FIXTURE(LogFolder, "what was appended survives the death of the process") {
  const pid_t child = fork();
  if (child == 0) {
    const auto log = Log::open(folder, {});
    _exit(log && (*log)->append(notes(3)) ? raise(SIGKILL) : 1);
  }
  REQUIRE(waitpid(child, nullptr, 0) == child);
  CHECK(sound().last.seq == 3);
  write(notes(1));
  CHECK(sound().last.seq == 4);
}

TEST_CASE_FIXTURE(LogFolder, "a write that fails half way is taken back, and appends resume") {
  const auto log = open();
  must(log->append(notes(1)));
  const std::string before = contents(segment(1));
  for (const size_t room : {size_t{0}, size_t{10}, before.size(), before.size() + 10}) {
    const FileSizeLimit limit(before.size() + room);
    check_error(log->append(notes(3)), "File too large");
    CHECK_FALSE(log->healthy());
    CHECK(contents(segment(1)) == before);
  }
  must(log->append(notes(1)));
  CHECK(log->healthy());
  CHECK(sound().last.seq == 2);
}

TEST_CASE_FIXTURE(LogFolder, "a record too large for readers is refused, and a large one is not") {
  Batch large;
  large.add("note").text("word", std::string(300'000, 'x'));
  write(large);
  const auto log = open();
  large.add("note").text("word", std::string(kMaxRecordBytes, 'x'));
  check_error(log->append(large), "too large");
  CHECK(log->healthy());
  CHECK(sound().last.seq == 1);
}

TEST_CASE_FIXTURE(LogFolder, "nothing is written to a log that was taken away or meddled with") {
  auto log = open();
  must(log->append(notes(1)));
  must(log->sync());
  SUBCASE("the file deleted") { std::filesystem::remove(segment(1)); }
  SUBCASE("the folder deleted") { std::filesystem::remove_all(folder); }
  SUBCASE("the file replaced") { must(replace_file(segment(1), contents(segment(1)), 0600)); }
  SUBCASE("the file emptied") { overwrite(segment(1), ""); }
  SUBCASE("the file added to") { overwrite(segment(1), contents(segment(1)) + "more\n"); }
  const auto before = scratch.snapshot();
  std::this_thread::sleep_for(2ms);
  check_error(log->append(notes(1)), "in use");
  check_error(log->append(notes(1)), "in use");
  CHECK_FALSE(log->healthy());
  log.reset();
  CHECK(scratch.snapshot() == before);
}

TEST_CASE_FIXTURE(LogFolder,
                  "an idle log notices that its folder moved, and resumes on its return") {
  const auto log = open();
  std::filesystem::rename(folder, folder + ".old");
  CHECK(eventually([&] { return !log->healthy(); }));
  std::filesystem::rename(folder + ".old", folder);
  must(log->append(notes(1)));
  CHECK(log->healthy());
}

TEST_CASE_FIXTURE(LogFolder, "after a failed sync nothing is appended until the log is reopened") {
  auto log = open();
  disk_is_failing = true;
  CHECK(log->append(notes(1)).ok());
  const Result<> synced = log->sync();
  disk_is_failing = false;
  check_error(synced, "cannot sync");
  check_error(log->append(notes(1)), "restart the gateway");
  CHECK_FALSE(log->healthy());
  log.reset();
  CHECK(sound().head_seq == 0);
  write(notes(1));
  CHECK(sound().last.seq == 2);
}

TEST_CASE_FIXTURE(LogFolder, "a torn line is set aside, and that is recorded") {
  const std::string torn = R"({"v":1,"gatew)";
  uint64_t current = 1;
  const auto tear = [&] { overwrite(segment(current), contents(segment(current)) + torn); };
  SUBCASE("after whole lines") {
    write(notes(2));
    tear();
    CHECK(sound().unfinished_bytes == torn.size());
  }
  SUBCASE("alone in a new segment") {
    write(notes(2), 1);
    current = 3;
    tear();
  }
  SUBCASE("after a crash between the copy and the cut") {
    write(notes(2));
    tear();
    overwrite(torn_path(folder, 3), torn);
  }
  SUBCASE("after a crash between the cut and the record") {
    write(notes(2));
    overwrite(torn_path(folder, 3), torn);
  }
  open();
  open();
  CHECK(contents(torn_path(folder, 3)) == torn);
  CHECK(
      lines_of(segment(current))
          .back()
          .ends_with(fmt::format(
              R"("action":"torn_line_set_aside","file":"00000000000000000003.torn","bytes":13,"sha256":"{}"}})",
              sha256(torn).hex())));
  CHECK(sound().last.seq == 3);
  CHECK(sound().unfinished_bytes == 0);
}

TEST_CASE_FIXTURE(LogFolder, "other damage at the end stops the log from opening, untouched") {
  write(notes(3));
  Lines lines = lines_of(segment(1));
  const auto check_refused = [&](std::string_view words) {
    const auto before = scratch.snapshot();
    check_error(Log::open(folder, {}), words);
    CHECK(scratch.snapshot() == before);
  };
  const auto check_last = [&](const std::string& line, std::string_view words) {
    write_lines(segment(1), {lines[0], lines[1], line});
    check_refused(words);
  };
  check_last("garbage", "is damaged");
  check_last("", "is empty");
  check_last(lines[2] + '\r', "CRLF");
  check_last(replaced(lines[2], R"("plain")", R"("plain)"), "is damaged");
  check_last(replaced(lines[2], R"("v":1)", R"("v":2)"), "later release");
  check_last(replaced(lines[2], "plain", "other"), "was changed");

  write_lines(segment(1), {lines[0], lines[1]});
  check_refused("ends at record 2 but had reached 3");
  overwrite(segment(9), "");
  check_refused("are missing");
  std::filesystem::remove(segment(9));
  std::filesystem::remove(segment(1));
  check_refused("was cut");
  overwrite(head_path(folder), "{}");
  check_refused("head.json is damaged");
}

TEST_CASE_FIXTURE(LogFolder, "going on without the head file is recorded") {
  write(notes(1));
  std::filesystem::remove(head_path(folder));
  open();
  CHECK(contains(lines_of(segment(1)).at(1), R"("action":"head_missing")"));
  CHECK(sound().head_seq == 2);
}

TEST_CASE_FIXTURE(LogFolder, "opening needs only the end of the log") {
  write(notes(2), 1);
  std::filesystem::remove(segment(1));
  write(notes(1000));
  Lines lines = lines_of(segment(3));
  lines[500] = "garbage";
  write_lines(segment(3), lines);
  write(notes(1));
  CHECK(read_envelope(lines_of(segment(3)).back())->seq == 1003);
}

}  // namespace
}  // namespace exeat::audit
