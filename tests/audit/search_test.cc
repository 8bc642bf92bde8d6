#include "audit/find/search.h"

#include "audit/find/describe.h"
#include "audit/find/since.h"
#include "tests/audit/fixture.h"

namespace exeat::audit {
namespace {

using namespace std::chrono_literals;
using namespace testing;

WallTime at(std::string_view text) { return parse_time(text).value(); }

struct Searched : LogFolder {
  std::string seen;
  Visitor note_seq = [this](std::string_view line) -> Result<> {
    seen += fmt::format("{}{}", seen.empty() ? "" : " ", read_envelope(line)->seq);
    return {};
  };

  std::string found(const Query& query) {
    seen.clear();
    must(audit::search(folder, query, note_seq));
    return seen;
  }

  // Takes one step in each pause of the follower.
  Result<> follow_through(const std::vector<std::function<void()>>& steps) const {
    size_t next = 0;
    return follow(folder, {}, note_seq, [&] {
      if (next == steps.size()) return false;
      steps[next++]();
      return true;
    });
  }

  static std::string line_at(uint64_t seq, std::string_view time, std::string_view members = "") {
    TextBuffer out;
    write_line(out, {.seq = seq - 1}, "G", format_time(at(time)), {"note", members});
    return std::string(out.view());
  }
};

TEST_CASE_FIXTURE(Searched, "records are matched by their members, not by text that looks alike") {
  Batch batch;
  const auto request = [&](const char* id, const char* name, const char* host, const char* word) {
    return batch.add("request")
        .text("sandbox", id)
        .text("sandbox_name", name)
        .text("host", host)
        .text("decision", word);
  };
  request("01A", "otter", "a.test", "allow");
  request("01A", "otter", "B.Test", "deny");
  request("01B", "otter-2", "a.test.b.test", "deny").text("user", "otter");
  request("01B", "zoë", "::1", "allow")
      .text("path", R"(/","host":"a.test","decision":"deny")")
      .json("nested", R"({"host":"a.test","decision":"deny","sandbox":"01A"})");
  batch.add("gateway").text("action", "stopped");
  write(batch);

  CHECK(found({}) == "1 2 3 4 5");
  CHECK(found({.sandbox = "01A"}) == "1 2");
  CHECK(found({.sandbox = "otter"}) == "1 2");
  CHECK(found({.sandbox = "zoë"}) == "4");
  CHECK(found({.host = "A.TEST."}) == "1");
  CHECK(found({.host = "b.test"}) == "2");
  CHECK(found({.host = "[0::1]"}) == "4");
  CHECK(found({.decision = "deny"}) == "2 3");
  CHECK(found({.sandbox = "otter", .decision = "deny"}) == "2");
  CHECK(found({.sandbox = "nobody"}).empty());
}

TEST_CASE_FIXTURE(Searched, "segments that end before `since` are not read") {
  must(make_private_folders(folder));
  // Record 2 would match, which shows whether its segment was read.
  overwrite(segment(1),
            line_at(1, "2026-01-01") + line_at(2, "2026-09-09") + line_at(3, "2026-01-02"));
  overwrite(segment(4), line_at(4, "2026-01-03") + line_at(5, "2026-01-04"));
  overwrite(segment(6), line_at(6, "2026-01-05"));
  CHECK(found({.since = at("2026-01-04")}) == "5 6");
  CHECK(found({.since = at("2026-01-04") + 1ms}) == "6");
  CHECK(found({.since = at("2026-01-02")}) == "2 3 4 5 6");
}

TEST_CASE_FIXTURE(Searched, "a search passes over damage, and stops at a visitor's error") {
  check_error(audit::search(folder, {}, note_seq), "no audit log");
  write(notes(3));
  const Lines lines = lines_of(segment(1));
  overwrite(segment(1), lines[0] + "\ngarbage\n" + lines[1] + '\n' + lines[2]);
  CHECK(found({}) == "1 2");
  check_error(audit::search(folder, {}, [](std::string_view) { return fail("no; stop"); }), "stop");
}

TEST_CASE_FIXTURE(Searched, "a follower sees each record once, across rollovers and restarts") {
  write(notes(1));
  must(follow_through({[&] { write(notes(1)); }, [] {}, [&] { write(notes(1), 1); },
                       [&] {
                         write(notes(2), 1);
                         write(notes(1));
                       }}));
  CHECK(seen == "1 2 3 4 5 6");
}

TEST_CASE_FIXTURE(Searched, "a follower keeps its place when a write is taken back") {
  must(make_private_folders(folder));
  const std::string kept = line_at(1, "2026-01-01");
  const std::string later =
      line_at(2, "2026-01-03", R"(,"longer":true)") + line_at(3, "2026-01-03");
  SUBCASE("half a line") {
    overwrite(segment(1), kept + line_at(2, "2026-01-02").substr(0, 60));
    must(follow_through({[&] { overwrite(segment(1), kept + later); }}));
    CHECK(seen == "1 2 3");
  }
  SUBCASE("a whole line, whose number is then used again") {
    overwrite(segment(1), kept + line_at(2, "2026-01-02"));
    must(follow_through({[&] { overwrite(segment(1), kept + later); }, [] {}}));
    CHECK(seen == "1 2 2 3");
  }
}

TEST_CASE_FIXTURE(Searched, "a follower says when its log was replaced") {
  write(notes(1));
  const auto replace = [&] {
    std::filesystem::remove_all(folder);
    write(notes(2));
  };
  check_error(follow_through({replace}), "deleted or replaced");
}

TEST_CASE("times are read as people type them") {
  const WallTime now = at("2026-03-10T01:30:00Z");
  const auto since = [&](std::string_view text) { return must(parse_since(text, now)); };
  for (const std::string_view text : {"2h", "2h ago", " 2 Hours Ago ", "-2h", "120min", "1h60m"}) {
    CHECK((since(text) == now - 2h));
  }
  CHECK((since("now") == now));
  CHECK((since("2026-01-31T09:30:00.250Z") == at("2026-01-31T09:30:00.250Z")));
  CHECK((since("2026-01-31 09:30+02:00") == at("2026-01-31T07:30Z")));

  // These hold in any zone; what the zone does is seen through the local clock.
  const auto local = [&](std::string_view text) {
    const std::time_t time = std::chrono::system_clock::to_time_t(since(text));
    std::tm parts{};
    REQUIRE(localtime_r(&time, &parts) != nullptr);
    return format_time(since(text) + std::chrono::seconds(parts.tm_gmtoff)).substr(0, 16);
  };
  CHECK(local("2026-01-31") == "2026-01-31T00:00");
  CHECK(local("2026-07-31 09:30") == "2026-07-31T09:30");
  const std::string today = local("now").substr(0, 10);
  const std::string yesterday = local("24h").substr(0, 10);
  CHECK(local("Today") == today + "T00:00");
  CHECK(local("9:05") == today + "T09:05");
  CHECK(local("yesterday") == yesterday + "T00:00");
  CHECK(local("yesterday 18:00") == yesterday + "T18:00");

  for (const std::string_view text :
       {" ", "ago", "15", "2026", "soon", "2026-02-30", "31-01-26", "25:00", "today x", "1\x1b"}) {
    CAPTURE(text);
    check_error(parse_since(text, now), "is not a time");
  }
}

std::string described(std::string_view members) {
  return describe(
      fmt::format(R"({{"v":1,"gateway":"G","seq":1,"time":"T","prev":"0",{}}})", members));
}

TEST_CASE("each type of record reads as one line") {
  CHECK(described(R"("type":"request","id":"R","sandbox":"01A","sandbox_name":"otter",)"
                  R"("method":"GET","scheme":"https","host":"a.test","port":443,"path":"/x",)"
                  R"("decision":"allow","reason":null,"rule":"a.test","credential":"github")") ==
        "T  allow      otter            GET a.test/x credential=github id=R");
  CHECK(described(R"("type":"request","sandbox":"01A","method":"PUT","scheme":"http","host":"::1",)"
                  R"("port":81,"path":"/","decision":"deny","reason":"sensitive_data",)"
                  R"("rule":"PUT *","findings":[{"detector":"aws","direction":"request",)"
                  R"("part":"body","action":"block","count":2}])") ==
        "T  deny       01A              PUT http://[::1]:81/ reason=sensitive_data "
        R"(rule="PUT *" [block aws in request body x2])");
  CHECK(described(R"("type":"result","id":"R","sandbox_name":"otter","host":"a.test","status":200,)"
                  R"("bytes_sent":1,"bytes_received":20,"duration_ms":3,"findings":[],)"
                  R"("inspected":false,"end":"client_left")") ==
        "T  result     otter            200 a.test sent=1B received=20B took=3ms end=client_left "
        "inspected=false id=R");
  CHECK(described(R"("type":"secret","action":"set","name":"github","user":null,"version":2)") ==
        "T  secret     -                set name=github version=2");
  CHECK(described(R"("type":"command","sandbox_name":"otter","argv":["sh","-c","a b"])") ==
        R"(T  command    otter            argv=["sh","-c","a b"])");
}

TEST_CASE("text from a sandbox can neither steer a terminal nor pose as another member") {
  CHECK(described(R"("type":"request","decision":"deny","sandbox_name":"a\u001b[2J",)"
                  R"("method":"GET","host":"a.test","path":"/\r\n\u009b\u202e")") ==
        R"(T  deny       a\x1b[2J            GET a.test/\x0d\x0a\xc2\x9b\xe2\x80\xae)");
  CHECK(described(R"("type":"request","decision":"deny","host":"a.test","path":"/ reason=none")")
            .ends_with(R"( "a.test/ reason=none")"));
  CHECK(describe("\x1b[2J") == R"(\x1b[2J)");
}

}  // namespace
}  // namespace exeat::audit
