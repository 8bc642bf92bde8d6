#include "audit/keep/keeper.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "audit/feed.h"
#include "audit/find/index.h"
#include "audit/find/latest.h"
#include "audit/find/since.h"
#include "audit/present/csv.h"
#include "tests/audit/fixture.h"

namespace exeat::audit {
namespace {

using namespace std::chrono_literals;
using namespace testing;

// Three sealed segments of many blocks, in which most values are rare.
struct KeptLog : SignedLogFolder {
  KeptLog() {
    // NOLINTNEXTLINE(bugprone-random-generator-seed): a test repeats itself.
    std::minstd_rand chance(7);
    const auto any = [&](std::string_view stem, unsigned count) {
      return fmt::format("{}{}", stem, chance() % count);
    };
    for (int round = 0; round < 3; ++round) {
      Batch batch;
      for (int i = 0; i < 1000; ++i) {
        batch.add("request")
            .text("sandbox", any("s", 300))
            .text("user", any("é\"", 200))
            .text("host", any("h", 200))
            .text("credential", any("c", 200))
            .text("decision", chance() % 100 == 0 ? "deny" : "allow")
            .text("path", std::string(i == 500 ? 100'000 : chance() % 200, 'x'));
      }
      must(log->append(batch));
      must(log->sync());
    }
  }

  Lines found(const Query& query) const {
    Lines lines;
    must(search(folder, query, [&](std::string_view line) {
      lines.emplace_back(line);
      return Result<>();
    }));
    return lines;
  }

  std::vector<Segment> segments() const { return must(list_folder(folder)).segments; }
  void tend(const Settings& settings, uint64_t shipped = UINT64_MAX) {
    must(keeper.tend(settings, shipped, wall_now() + 1h));
  }

  std::unique_ptr<Log> log = open(1000);
  Holds holds{*log};
  Keeper keeper{*log, holds};
};

TEST_CASE_FIXTURE(KeptLog, "compressed and indexed, a log gives every reader what it gave before") {
  must(log->close());
  std::vector<Query> queries{{}, {.decision = "deny"}, {.types = {"checkpoint"}}};
  for (int i = 0; i < 8; ++i) {
    queries.push_back({.sandbox = fmt::format("s{}", i), .decision = "allow"});
    queries.push_back({.host = fmt::format("H{}", i)});
    queries.push_back({.user = fmt::format("é\"{}", i)});
    queries.push_back({.credential = fmt::format("c{}", i)});
  }
  std::vector<Lines> before(queries.size());
  std::ranges::transform(queries, before.begin(),
                         [this](const Query& query) { return found(query); });

  tend({});
  REQUIRE(segments()[2].path.ends_with(".zst"));
  for (size_t i = 0; i < queries.size(); ++i) {
    CHECK((!before[i].empty() && found(queries[i]) == before[i]));
  }
  CHECK((must(latest(folder, {}, {.limit = 10'000})).lines == before[0]));
  CHECK(!judged(folder).fault);

  const SegmentFile file = must(SegmentFile::open(segment(1)));
  const Index index = Index::open(index_path(folder, 1), file).value();
  CHECK(index.find({{term_of("sandbox", "s1")}}).value().size() <
        index.find({}).value().size() / 2);
}

TEST_CASE_FIXTURE(KeptLog,
                  "a feed goes on from any record, and never past the one that it is given") {
  tend({});
  const Lines all = found({});
  for (const uint64_t after :
       {uint64_t{0}, uint64_t{700}, segments()[1].first_seq - 1, all.size() - 1}) {
    Feed feed(folder, after);
    Lines fed;
    for (const uint64_t last : {after + 1, all.size()}) {
      while (const auto record = must(feed.next(last))) fed.emplace_back(record->line);
      CHECK(after + fed.size() == last);
    }
    CHECK(std::ranges::equal(fed, std::span(all).subspan(after)));
  }
}

TEST_CASE_FIXTURE(KeptLog,
                  "a crash in the middle of compressing leaves both forms, which is no fault") {
  const std::string plain = contents(segment(1));
  tend({});
  overwrite(segment(1), plain);
  CHECK(segments().size() == 4);
  CHECK(!judged(folder).fault);
  tend({});
  CHECK_FALSE(path_exists(segment(1)));
}

TEST_CASE_FIXTURE(KeptLog, "only what is old, shipped and not held expires") {
  const uint64_t second = segments()[1].first_seq;
  tend({.retention = 2h});
  tend({.retention = 1s}, second - 2);
  must(holds.place("case", "", "me"));
  tend({.retention = 1s});
  CHECK(segments().front().first_seq == 1);

  must(holds.release("case", "me"));
  tend({.retention = 1s}, second);
  const Verdict verdict = judged(folder);
  CHECK((!verdict.fault && verdict.first_seq == second));
}

TEST_CASE("days are read as people say them") {
  // A Wednesday, in any zone.
  const WallTime now = must(parse_since("2026-02-04 12:00", {}));
  const auto is = [now](std::string_view typed, std::string_view meant) {
    CAPTURE(typed);
    CHECK((must(parse_since(typed, now)) == must(parse_since(meant, now))));
  };
  is("last Tuesday", "2026-02-03");
  is("wed", "2026-02-04");
  is("last wednesday", "2026-01-28");
  is("Thursday at 3pm", "2026-01-29 15:00");
  is("31 Jan 09:30", "2026-01-31 09:30");
  is("Dec 24", "2025-12-24");
  is("January 31, 2024 12:05 am", "2024-01-31 00:05");
  is("2026/01/31", "2026-01-31");
  is("Tue, 27 Jan", "2026-01-27");
  is("tue noon", "2026-02-03 12:00");
  is("2026-01-31 09:30 UTC", "2026-01-31T09:30:00Z");
  is("last week", "7d");
  is("last 3 days", "3d");
  is("a month ago", "31d");
  is("1y", "365d");
  CHECK((must(parse_until("yesterday", now)) == must(parse_since("today", now))));
  CHECK((must(parse_until("yesterday 18:00", now)) == must(parse_since("2026-02-03 18:00", now))));
  for (const std::string_view typed : {"01/02/2026", "30 Feb", "last", "31 Jan 26", "tuesdays"}) {
    check_error(parse_since(typed, now), "is not a time");
  }
}

TEST_CASE("no cell is a formula") {
  CHECK(csv_cell("plain") == "plain");
  CHECK(csv_cell("a,\"b\"") == R"("a,""b""")");
  CHECK(csv_cell("-1") == "'-1");
  CHECK(csv_cell(" @SUM(A1)") == "\"' @SUM(A1)\"");
  CHECK(csv_cell("a;=1") == "\"a;'=1\"");
  CHECK(csv_cell("\uFF1D1") == "'\uFF1D1");
  CHECK(csv_cell("\t=1\r\n=2").starts_with("\\x09=1\\x0"));
}

}  // namespace
}  // namespace exeat::audit
