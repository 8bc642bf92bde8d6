#include "store/sqlite/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/file.h"

namespace exeat::store {
namespace {

constexpr uint32_t kApplicationId = 0x65786561;  // "exea"

// Entry N takes the schema from version N to N + 1. A released entry never changes, not even in
// its spacing: files are compared with it.
constexpr auto kMigrations = std::to_array<std::string_view>({R"sql(
CREATE TABLE master_key (
  id INTEGER PRIMARY KEY CHECK (id = 1),
  source TEXT NOT NULL,
  derivation TEXT NOT NULL,
  proof BLOB NOT NULL,
  checksum BLOB NOT NULL
) STRICT;
CREATE TABLE secrets (
  owner TEXT NOT NULL,
  name TEXT NOT NULL,
  first_version INTEGER NOT NULL,
  last_version INTEGER NOT NULL,
  PRIMARY KEY (owner, name)
) STRICT;
CREATE TABLE secret_versions (
  owner TEXT NOT NULL,
  name TEXT NOT NULL,
  version INTEGER NOT NULL,
  created INTEGER NOT NULL,
  wrapped_key BLOB NOT NULL,
  sealed_value BLOB NOT NULL,
  PRIMARY KEY (owner, name, version)
) STRICT;
CREATE TABLE sandboxes (
  id TEXT NOT NULL PRIMARY KEY,
  name TEXT NOT NULL,
  kind TEXT NOT NULL,
  identity TEXT NOT NULL,
  profile TEXT NOT NULL,
  user TEXT NOT NULL,
  additions TEXT NOT NULL,
  created INTEGER NOT NULL,
  expires INTEGER,
  ended INTEGER,
  end_reason TEXT NOT NULL
) STRICT;
)sql",
                                                              R"sql(
ALTER TABLE sandboxes ADD COLUMN names TEXT NOT NULL DEFAULT '';
)sql",
                                                              R"sql(
CREATE TABLE marks (
  sandbox TEXT NOT NULL,
  mark TEXT NOT NULL CHECK (mark IN ('private', 'untrusted')),
  earned INTEGER NOT NULL,
  cause TEXT NOT NULL,
  request TEXT NOT NULL,
  PRIMARY KEY (sandbox, mark)
) STRICT;
)sql",
                                                              R"sql(
ALTER TABLE secret_versions ADD COLUMN expires INTEGER;
ALTER TABLE sandboxes ADD COLUMN labels TEXT NOT NULL DEFAULT '';
ALTER TABLE sandboxes ADD COLUMN profile_claim TEXT NOT NULL DEFAULT '';
CREATE TABLE secret_uses (
  owner TEXT NOT NULL,
  name TEXT NOT NULL,
  time INTEGER NOT NULL,
  sandbox TEXT NOT NULL,
  sandbox_name TEXT NOT NULL,
  PRIMARY KEY (owner, name)
) STRICT;
CREATE TABLE grants (
  id TEXT NOT NULL PRIMARY KEY,
  sandbox TEXT NOT NULL,
  credential TEXT NOT NULL,
  opened INTEGER NOT NULL,
  expires INTEGER,
  uses INTEGER,
  for_command INTEGER NOT NULL,
  actor TEXT NOT NULL
) STRICT;
)sql",
                                                              R"sql(
CREATE TABLE added_rules (
  id TEXT NOT NULL PRIMARY KEY,
  kind TEXT NOT NULL,
  text TEXT NOT NULL,
  profile TEXT NOT NULL,
  sandbox TEXT NOT NULL,
  credential TEXT NOT NULL,
  marks TEXT NOT NULL,
  created INTEGER NOT NULL,
  expires INTEGER,
  request TEXT NOT NULL,
  actor TEXT NOT NULL
) STRICT;
CREATE TABLE api_tokens (
  name TEXT NOT NULL PRIMARY KEY,
  role TEXT NOT NULL,
  digest TEXT NOT NULL,
  created INTEGER NOT NULL,
  expires INTEGER,
  actor TEXT NOT NULL
) STRICT;
CREATE TABLE budgets (
  sandbox TEXT NOT NULL,
  account TEXT NOT NULL,
  began INTEGER NOT NULL,
  used INTEGER NOT NULL,
  PRIMARY KEY (sandbox, account)
) STRICT;
)sql",
                                                              R"sql(
ALTER TABLE sandboxes ADD COLUMN gateway TEXT NOT NULL DEFAULT '';
ALTER TABLE grants ADD COLUMN gateway TEXT NOT NULL DEFAULT '';
)sql"});

constexpr size_t kSchemaVersion = kMigrations.size();

// A commit is the deletion of the journal, and only EXTRA makes that deletion durable.
constexpr std::string_view kSettings = R"sql(
PRAGMA trusted_schema = OFF;
PRAGMA cell_size_check = ON;
PRAGMA synchronous = EXTRA;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
)sql";

// From SQLite's description of its file format.
constexpr std::string_view kMagic{"SQLite format 3\0", 16};
constexpr size_t kHeaderBytes = 100;
constexpr size_t kUserVersionOffset = 60;
constexpr size_t kApplicationIdOffset = 68;

uint32_t big_endian_at(std::string_view header, size_t offset) {
  uint32_t number = 0;
  for (const char c : header.substr(offset, 4)) {
    number = (number << 8U) | static_cast<unsigned char>(c);
  }
  return number;
}

Result<std::string> read_header(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file && errno == ENOENT) {
    return fail("the vault {} is missing; restore it from a backup, or run 'exeat init'", path);
  }
  std::string header(kHeaderBytes, '\0');
  const ssize_t count = file ? pread(file.get(), header.data(), header.size(), 0) : -1;
  if (count < 0) {
    return fail("cannot read the vault {}: {}; check the path and its permissions", path,
                errno_text(errno));
  }
  header.resize(count);
  return header;
}

Result<> check_version(const std::string& path, uint64_t version) {
  if (version == 0) return damaged(path, "it has no schema version");
  if (version > kSchemaVersion) {
    return fail(
        "the vault {} is from a later release (schema {}; this one reads {}); upgrade exeat", path,
        version, kSchemaVersion);
  }
  return {};
}

// SQLite would take an empty file for a new database, and replay the journal of a foreign one, so
// it sees neither.
Result<> check_header(const std::string& path) {
  const std::string header = EXEAT_TRY(read_header(path));
  if (header.empty()) return damaged(path, "the file is empty");
  if (header.size() < kHeaderBytes || !header.starts_with(kMagic)) {
    return damaged(path, "it is not a SQLite database");
  }
  if (big_endian_at(header, kApplicationIdOffset) != kApplicationId) {
    return fail(
        "{} is another program's database, not an exeat vault; move it away, then restore "
        "the vault or run 'exeat init'",
        path);
  }
  return check_version(path, big_endian_at(header, kUserVersionOffset));
}

Result<> migrate(SqliteConnection& database, size_t from, size_t to) {
  if (from == to) return {};
  return database.transaction([&]() -> Result<> {
    for (size_t step = from; step < to; ++step) {
      EXEAT_TRY(database.script(std::string(kMigrations.at(step))));
    }
    return database.script(fmt::format("PRAGMA user_version = {}", to));
  });
}

Result<SqliteConnection> blank_database(const std::string& path, size_t version) {
  SqliteConnection database = EXEAT_TRY(SqliteConnection::in_memory(path));
  EXEAT_TRY(database.script(fmt::format("PRAGMA application_id = {}", kApplicationId)));
  EXEAT_TRY(migrate(database, 0, version));
  return database;
}

// Leaves out SQLite's own indexes and statistics.
Result<std::string> schema_of(SqliteConnection& database) {
  std::string schema;
  EXEAT_TRY(database.query(
      "SELECT sql FROM sqlite_schema WHERE type = 'trigger' OR name NOT GLOB 'sqlite_*' "
      "ORDER BY name",
      {}, [&](const Columns& row) { schema += row.bytes(0) + ';'; }));
  return schema;
}

Result<> check_schema(SqliteConnection& database, size_t version) {
  SqliteConnection blank = EXEAT_TRY(blank_database(database.path(), version));
  const std::string expected = EXEAT_TRY(schema_of(blank));
  const std::string found = EXEAT_TRY(schema_of(database));
  if (found != expected) return damaged(database.path(), "its tables were altered");
  return {};
}

Result<> check_pages(SqliteConnection& database) {
  // SQLite reads the missing part of a last page as zeros.
  const int64_t size = EXEAT_TRY(database.integer_of(
      "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"));
  struct stat status{};
  if (stat(database.path().c_str(), &status) == 0 && status.st_size < size) {
    return damaged(database.path(), "the file is cut short");
  }
  const std::string verdict = EXEAT_TRY(database.text_of("PRAGMA integrity_check(1)"));
  if (verdict != "ok") return damaged(database.path(), "it fails SQLite's integrity check");
  return {};
}

}  // namespace

Result<> create_database(const std::string& path) {
  if (path_exists(path)) {
    return fail("{} exists already; move it away to make a new vault there", path);
  }
  SqliteConnection blank = EXEAT_TRY(blank_database(path, kSchemaVersion));
  const std::string image = EXEAT_TRY(blank.image());
  return create_file(path, image, S_IRUSR | S_IWUSR);
}

Result<SqliteConnection> database_in_memory(const std::string& path) {
  SqliteConnection database = EXEAT_TRY(blank_database(path, kSchemaVersion));
  EXEAT_TRY(database.script("PRAGMA secure_delete = ON"));
  return database;
}

Result<SqliteConnection> open_database(const std::string& path) {
  EXEAT_TRY(check_header(path));
  SqliteConnection database = EXEAT_TRY(SqliteConnection::open(path));
  EXEAT_TRY(database.script(std::string(kSettings)));
  // Asked again, because SQLite may just have undone a migration that a crash cut short.
  const size_t version = EXEAT_TRY(database.integer_of("PRAGMA user_version"));
  EXEAT_TRY(check_version(path, version));
  EXEAT_TRY(check_schema(database, version));
  EXEAT_TRY(check_pages(database));
  // The first step that may write: it undoes a switch to WAL by some other tool.
  EXEAT_TRY(database.script("PRAGMA journal_mode = DELETE"));
  EXEAT_TRY(migrate(database, version, kSchemaVersion));
  return database;
}

}  // namespace exeat::store
