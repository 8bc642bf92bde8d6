#include "store/store.h"

#include <sys/wait.h>
#include <unistd.h>

#include "store/sql_store.h"
#include "tests/store/sql.h"
#include "tests/support/scratch.h"

namespace exeat::store {
namespace {

using namespace std::chrono_literals;
using namespace testing;

constexpr size_t kPageBytes = 4096;

SandboxRow sandbox(const std::string& id, Duration created) {
  return {.id = id, .name = "brisk-otter", .kind = "token", .created = WallTime(created)};
}

SealedRow sealed(const SecretRef& ref, uint32_t version, const std::string& value = "value") {
  return {.ref = ref, .version = version, .wrapped_key = "key", .sealed_value = value};
}

struct Fixture {
  Scratch scratch;
  std::string path = scratch.path("vault.db");
  std::unique_ptr<Store> store = must(create_sqlite(path));

  void reopen() {
    store.reset();
    store = must(open_sqlite(path));
  }

  void check_refused(std::string_view words) {
    store.reset();
    const auto before = scratch.snapshot();
    check_error(open_sqlite(path), words);
    CHECK(scratch.snapshot() == before);
  }
};

Result<bool> add(Store& store, const SealedRow& row) {
  const NewVersion version{row};
  return store.add_secrets({&version, 1});
}

void go_back_to_schema_5(const std::string& path) {
  run_sql(path,
          "ALTER TABLE sandboxes DROP COLUMN gateway; ALTER TABLE grants DROP COLUMN gateway; "
          "PRAGMA user_version = 5");
}

void go_back_to_schema_3(const std::string& path) {
  go_back_to_schema_5(path);
  run_sql(
      path,
      "DROP TABLE added_rules; DROP TABLE api_tokens; DROP TABLE budgets; "
      "DROP TABLE grants; DROP TABLE secret_uses; ALTER TABLE secret_versions DROP COLUMN expires; "
      "ALTER TABLE sandboxes DROP COLUMN labels; ALTER TABLE sandboxes DROP COLUMN profile_claim; "
      "PRAGMA user_version = 3");
}

TEST_CASE_FIXTURE(Fixture, "a new store is one private file, and is never made twice") {
  CHECK(mode_of(path) == 0600);
  must(store->add_sandbox(sandbox("a", 1ms)));
  CHECK(scratch.snapshot().size() == 1);
  check_error(create_sqlite(path), "exists already");
  CHECK(must(store->sandboxes()).size() == 1);
}

TEST_CASE_FIXTURE(Fixture, "opening and reading write nothing") {
  must(store->add_sandbox(sandbox("a", 1ms)));
  const auto before = scratch.snapshot();
  reopen();
  CHECK(must(store->sandboxes()).size() == 1);
  CHECK(scratch.snapshot() == before);
}

TEST_CASE_FIXTURE(Fixture, "a sandbox comes back as it was put") {
  const SandboxRow row{.id = "01J",
                       .name = "o'brien\"; DROP TABLE sandboxes",
                       .kind = "token",
                       .identity = std::string("\0\xff raw", 6),
                       .profile = "coder",
                       .user = "zoë",
                       .additions = "{}",
                       .created = WallTime(1'800'000'000'123ms),
                       .expires = WallTime(0ms),
                       .end_reason = "why",
                       .names = "198.18.0.1 db.test\n",
                       .marks = {{"private", WallTime(5ms), "GET a.test/'", "01K"}}};
  must(store->add_sandbox(row));
  reopen();
  const SandboxRow found = must(store->sandboxes()).at(0);
  const auto members = [](const SandboxRow& r) {
    return std::tie(r.id, r.name, r.kind, r.identity, r.profile, r.user, r.additions, r.created,
                    r.expires, r.ended, r.end_reason, r.names, r.marks);
  };
  CHECK((members(found) == members(row)));
}

TEST_CASE_FIXTURE(Fixture, "a store of version 1 opens whole") {
  must(store->add_sandbox(sandbox("a", 1ms)));
  REQUIRE(must(add(*store, sealed({"key"}, 1))));
  store.reset();
  go_back_to_schema_3(path);
  run_sql(path,
          "DROP TABLE marks; ALTER TABLE sandboxes DROP COLUMN names; PRAGMA user_version = 1");
  reopen();
  CHECK(must(store->sandboxes()).at(0).name == "brisk-otter");
  CHECK(must(store->secret({"key"})).rows.at(0).sealed_value == "value");
  reopen();
  CHECK(must(store->sandboxes()).at(0).names.empty());
}

TEST_CASE_FIXTURE(Fixture, "a store of version 2 opens whole, and takes marks") {
  SandboxRow row = sandbox("a", 1ms);
  must(store->add_sandbox(row));
  store.reset();
  go_back_to_schema_3(path);
  SUBCASE("from 3") {}
  SUBCASE("from 2") { run_sql(path, "DROP TABLE marks; PRAGMA user_version = 2"); }
  reopen();
  CHECK(must(store->sandboxes()).at(0).marks.empty());
  row.marks = {{.mark = "untrusted", .cause = "--mark"}};
  must(store->add_marks("a", row.marks));
  reopen();
  CHECK((must(store->sandboxes()).at(0).marks == row.marks));
}

TEST_CASE_FIXTURE(Fixture,
                  "a store of version 4 takes rules and budgets, which go with their sandbox") {
  must(store->add_sandbox(sandbox("a", 1ms)));
  store.reset();
  go_back_to_schema_5(path);
  run_sql(
      path,
      "DROP TABLE added_rules; DROP TABLE api_tokens; DROP TABLE budgets; PRAGMA user_version = 4");
  reopen();
  must(
      store->add_rule({.id = "1", .text = "a.test", .profile = "coder", .expires = WallTime(9ms)}));
  must(store->add_rule({.id = "2", .sandbox = "a"}));
  for (const int64_t used : {1, 2}) {
    must(store->add_to_budgets(std::array{Spending{{"a", "rate", {}, used}}}));
  }
  reopen();
  CHECK(must(store->rules()).size() == 2);
  CHECK(must(store->budgets()).at(0).used == 3);
  must(store->remove_sandbox(must(store->sandboxes()).at(0).id));
  CHECK(must(store->budgets()).empty());
  REQUIRE(must(store->rules()).size() == 1);
  CHECK((must(store->rules()).at(0).expires == WallTime(9ms)));
}

TEST_CASE_FIXTURE(Fixture,
                  "a store of version 5 opens whole, and each use of a grant is taken once") {
  must(store->add_grant({.id = "g", .sandbox = "a", .uses = 2}));
  store.reset();
  go_back_to_schema_5(path);
  reopen();
  CHECK((must(store->spend_grant("g")) == 1));
  CHECK((must(store->spend_grant("g")) == 0));
  CHECK_FALSE(must(store->spend_grant("g")).has_value());
  CHECK(must(store->remove_grant("g")));
  CHECK_FALSE(must(store->remove_grant("g")));
}

TEST_CASE_FIXTURE(Fixture, "spending counts in the period that it belongs to") {
  must(store->add_sandbox(sandbox("a", 1ms)));
  const auto total_after = [&](Duration began, int64_t used) {
    const Spending spent{{"a", "rate", WallTime(began), used}, 60s};
    return must(store->add_to_budgets({&spent, 1})).at(0).used;
  };
  CHECK(total_after(100s, 5) == 5);
  CHECK(total_after(99s, 2) == 7);
  CHECK(total_after(159s, -3) == 4);
  CHECK(total_after(160s, 1) == 1);
  CHECK(total_after(100s, 9) == 1);
  CHECK(total_after(160s, -9) == 0);
  CHECK(must(store->add_to_budgets(std::array{Spending{{"gone", "rate", {}, 1}}})).empty());
}

TEST_CASE_FIXTURE(Fixture, "a copy of the rows has every column of every table") {
  must(store->add_master_key({"file", "none", "proof", "sum"}));
  REQUIRE(must(add(*store, sealed({"key", "user:al"}, 1))));
  must(store->put_uses(std::array{UseRow{{"key", "user:al"}, WallTime(1ms), "a", "otter"}}));
  SandboxRow row = sandbox("a", 1ms);
  row.marks = {{.mark = "private"}};
  must(store->add_sandbox(row));
  must(store->add_grant({.id = "g"}));
  must(store->add_rule({.id = "r"}));
  must(store->add_token({.name = "t"}));
  must(store->add_to_budgets(std::array{Spending{{"a", "rate", {}, 1}}}));
  const std::unique_ptr<Store> copy = must(create_in_memory("the copy"));
  must(store->with_all_rows([&](Session& from) {
    return copy->with_all_rows([&](Session& to) -> Result<> {
      EXEAT_TRY(copy_rows(from, to));
      return to.query("SELECT name FROM sqlite_schema WHERE type = 'table'", {},
                      [&](const Columns& table) {
                        bool has_row = false;
                        must(to.query("SELECT * FROM " + table.bytes(0), {}, raise(has_row)));
                        CHECK_MESSAGE(has_row, table.bytes(0));
                      });
    });
  }));
}

TEST_CASE_FIXTURE(Fixture, "a mark keeps its first cause, and goes only with its sandbox") {
  SandboxRow row = sandbox("a", 1ms);
  must(store->add_sandbox(row));
  for (const std::string cause : {"first", "second"}) {
    row.marks = {{.mark = "private", .cause = cause}};
    must(store->add_marks("a", row.marks));
  }
  CHECK_FALSE(must(store->add_sandbox(sandbox("a", 1ms))));
  CHECK(must(store->sandboxes()).at(0).marks.at(0).cause == "first");
  must(store->remove_sandbox("a"));
  must(store->add_sandbox(sandbox("a", 1ms)));
  CHECK(must(store->sandboxes()).at(0).marks.empty());
}

TEST_CASE_FIXTURE(Fixture, "sandboxes are listed oldest first, ended once, and removed") {
  must(store->add_sandbox(sandbox("a", 2ms)));
  must(store->add_sandbox(sandbox("c", 3ms)));
  SandboxRow oldest = sandbox("b", 1ms);
  must(store->add_sandbox(oldest));
  oldest.ended = WallTime(9ms);
  CHECK(must(store->end_sandbox("b", WallTime(9ms), "revoked")));
  CHECK_FALSE(must(store->end_sandbox("b", WallTime(10ms), "expired")));
  must(store->remove_sandbox("c"));
  must(store->remove_sandbox("never there"));

  const std::vector<SandboxRow> rows = must(store->sandboxes());
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].id == "b");
  CHECK((rows[0].ended == oldest.ended));
  CHECK(rows[1].id == "a");
}

TEST_CASE_FIXTURE(Fixture, "the master key row is written once") {
  CHECK_FALSE(must(store->master_key()).has_value());
  must(store->add_master_key({.source = "file", .proof = "first"}));
  check_error(store->add_master_key({.source = "file", .proof = "second"}), "already");
  CHECK(must(store->master_key())->proof == "first");
}

TEST_CASE_FIXTURE(Fixture, "only the next version is taken, even after a removal") {
  const SecretRef ref{.name = "github"};
  CHECK_FALSE(must(add(*store, sealed(ref, 2))));
  CHECK(must(add(*store, sealed(ref, 1))));
  CHECK_FALSE(must(add(*store, sealed(ref, 1))));
  CHECK(must(add(*store, sealed(ref, 2))));
  CHECK(must(store->secret(ref)).rows.at(0).version == 2);

  CHECK(must(store->remove_secret(ref)));
  CHECK_FALSE(must(store->remove_secret(ref)));
  CHECK_FALSE(must(add(*store, sealed(ref, 1))));
  CHECK(must(add(*store, sealed(ref, 3))));
  const SecretHistory history = must(store->secret(ref));
  CHECK(history.first == 3);
  CHECK(history.last == 3);
  CHECK(history.rows.size() == 1);
}

TEST_CASE_FIXTURE(Fixture, "a removed value is gone from the file's bytes") {
  const std::string marker = "recognisable-bytes";
  CHECK(must(add(*store, sealed({.name = "a"}, 1, marker))));
  CHECK(must(add(*store, sealed({"b", "sandbox:1"}, 1, std::string(20000, 'x') + marker))));
  REQUIRE(contains(contents(path), marker));
  CHECK(must(store->remove_secret({.name = "a"})));
  must(store->remove_secrets_of("sandbox:1"));
  CHECK_FALSE(contains(contents(path), marker));
  CHECK_FALSE(contains(contents(path), "sandbox:1"));
}

TEST_CASE_FIXTURE(Fixture, "a write that does not fit leaves nothing, and can be tried again") {
  const SealedRow large = sealed({.name = "a"}, 1, std::string(60000, 'x'));
  {
    const FileSizeLimit limit(contents(path).size());
    check_error(add(*store, large), "free space");
  }
  CHECK(must(store->secret(large.ref)).last == 0);
  CHECK(must(add(*store, large)));
}

TEST_CASE_FIXTURE(Fixture, "a write that a crash cut short is undone") {
  must(store->add_sandbox(sandbox("kept", 1ms)));
  store.reset();
  const pid_t child = fork();
  if (child == 0) {
    sqlite3* database = nullptr;
    sqlite3_open(path.c_str(), &database);
    // The small cache makes SQLite write to the file before the commit.
    _exit(sqlite3_exec(database,
                       "PRAGMA cache_size = 1; BEGIN; DELETE FROM sandboxes;"
                       "INSERT INTO secret_versions VALUES ('', 'a', 1, 0, x'', zeroblob(500000))",
                       nullptr, nullptr, nullptr));
  }
  REQUIRE(waitpid(child, nullptr, 0) == child);
  REQUIRE(path_exists(path + "-journal"));
  reopen();
  CHECK(must(store->sandboxes()).size() == 1);
  CHECK(must(store->newest_secrets()).empty());
}

TEST_CASE_FIXTURE(Fixture, "a file that was deleted while open takes no writes") {
  std::filesystem::remove(path);
  check_error(store->add_sandbox(sandbox("a", 1ms)), "moved or deleted");
}

TEST_CASE_FIXTURE(Fixture, "a file that another tool switched to WAL or analysed still opens") {
  store.reset();
  run_sql(path, "ANALYZE; VACUUM; PRAGMA journal_mode = WAL");
  reopen();
  must(store->add_sandbox(sandbox("a", 1ms)));
  CHECK(scratch.snapshot().size() == 1);
}

TEST_CASE_FIXTURE(Fixture, "a file that cannot be trusted is refused and left as it is") {
  store.reset();
  const std::string sound = contents(path);
  SUBCASE("missing") {
    std::filesystem::remove(path);
    check_refused("is missing");
  }
  SUBCASE("a folder") {
    std::filesystem::remove(path);
    std::filesystem::create_directory(path);
    check_refused("Is a directory");
  }
  SUBCASE("empty, beside a journal that SQLite would delete") {
    overwrite(path, "");
    overwrite(path + "-journal", "left over");
    check_refused("the file is empty");
  }
  SUBCASE("garbage") {
    overwrite(path, std::string(9000, 'g'));
    check_refused("not a SQLite database");
  }
  SUBCASE("truncated") {
    for (const size_t size : {size_t{50}, size_t{100}, kPageBytes, sound.size() / 2,
                              sound.size() - kPageBytes, sound.size() - 1}) {
      CAPTURE(size);
      overwrite(path, sound.substr(0, size));
      check_refused("is damaged");
    }
  }
  SUBCASE("any page flipped") {
    for (size_t start = 0; start < sound.size(); start += kPageBytes) {
      CAPTURE(start);
      std::string bytes = sound;
      for (char& c : std::span(bytes).subspan(start, kPageBytes)) c = static_cast<char>(~c);
      overwrite(path, bytes);
      check_refused("is damaged");
    }
  }
  SUBCASE("another program's, in WAL mode") {
    std::filesystem::remove(path);
    run_sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE notes (body)");
    check_refused("another program's database");
  }
  SUBCASE("from a later release") {
    run_sql(path, "PRAGMA user_version = 99");
    check_refused("upgrade exeat");
  }
  SUBCASE("a table dropped") {
    run_sql(path, "DROP TABLE secrets");
    check_refused("tables were altered");
  }
  SUBCASE("a trigger added") {
    run_sql(path, "CREATE TRIGGER t AFTER INSERT ON sandboxes BEGIN DELETE FROM secrets; END");
    check_refused("tables were altered");
  }
}

}  // namespace
}  // namespace exeat::store
