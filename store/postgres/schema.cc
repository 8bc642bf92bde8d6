#include "store/postgres/schema.h"

#include "base/ascii.h"

namespace exeat::store {
namespace {

constexpr int64_t kPostgresSchemaVersion = 1;

// Times are milliseconds since 1970. What exeat has not checked to be ASCII is bytea, which takes
// any bytes in any encoding. Names sort as they do in SQLite.
constexpr std::string_view kCreateTables = R"sql(
CREATE TABLE fleet (schema_version bigint NOT NULL, last_change bigint NOT NULL);
CREATE TABLE changes (
  number bigint PRIMARY KEY,
  writer text NOT NULL,
  topic bigint NOT NULL,
  keys bytea NOT NULL,
  made timestamptz NOT NULL DEFAULT now());
CREATE TABLE gateways (
  id text COLLATE "C" PRIMARY KEY,
  host bytea NOT NULL,
  version text NOT NULL,
  revision text NOT NULL,
  grace bigint NOT NULL,
  applied bigint NOT NULL,
  recorded bigint NOT NULL,
  state text NOT NULL CHECK (state IN ('live', 'silent', 'stopped', 'retired')),
  beats bigint NOT NULL,
  seen timestamptz NOT NULL,
  process text NOT NULL);

CREATE TABLE master_key (
  id bigint PRIMARY KEY CHECK (id = 1),
  source text NOT NULL,
  derivation text NOT NULL,
  proof bytea NOT NULL,
  checksum bytea NOT NULL);
CREATE TABLE secrets (
  owner bytea,
  name bytea,
  first_version bigint NOT NULL,
  last_version bigint NOT NULL,
  PRIMARY KEY (owner, name));
CREATE TABLE secret_versions (
  owner bytea,
  name bytea,
  version bigint,
  created bigint NOT NULL,
  wrapped_key bytea NOT NULL,
  sealed_value bytea NOT NULL,
  expires bigint,
  PRIMARY KEY (owner, name, version));
CREATE TABLE secret_uses (
  owner bytea,
  name bytea,
  time bigint NOT NULL,
  sandbox text NOT NULL,
  sandbox_name text NOT NULL,
  PRIMARY KEY (owner, name));

CREATE TABLE sandboxes (
  id text COLLATE "C" PRIMARY KEY,
  name text COLLATE "C" NOT NULL,
  kind text NOT NULL,
  identity bytea NOT NULL,
  profile text NOT NULL,
  "user" bytea NOT NULL,
  additions bytea NOT NULL,
  created bigint NOT NULL,
  expires bigint,
  ended bigint,
  end_reason bytea NOT NULL,
  names bytea NOT NULL,
  labels bytea NOT NULL,
  profile_claim bytea NOT NULL,
  gateway text NOT NULL);
CREATE UNIQUE INDEX active_names ON sandboxes (name) WHERE ended IS NULL;
CREATE UNIQUE INDEX identities ON sandboxes (sha256(identity)) WHERE kind IN ('address', 'jwt');
CREATE TABLE marks (
  sandbox text COLLATE "C",
  mark text CHECK (mark IN ('private', 'untrusted')),
  earned bigint NOT NULL,
  cause bytea NOT NULL,
  request text NOT NULL,
  PRIMARY KEY (sandbox, mark));
CREATE TABLE budgets (
  sandbox text COLLATE "C",
  account bytea,
  began bigint NOT NULL,
  used bigint NOT NULL,
  PRIMARY KEY (sandbox, account));
CREATE TABLE grants (
  id text COLLATE "C" PRIMARY KEY,
  sandbox text NOT NULL,
  credential text NOT NULL,
  opened bigint NOT NULL,
  expires bigint,
  uses bigint,
  for_command bigint NOT NULL,
  actor bytea NOT NULL,
  gateway text NOT NULL);
CREATE TABLE added_rules (
  id text COLLATE "C" PRIMARY KEY,
  kind text NOT NULL,
  text bytea NOT NULL,
  profile text NOT NULL,
  sandbox text NOT NULL,
  credential text NOT NULL,
  marks text NOT NULL,
  created bigint NOT NULL,
  expires bigint,
  request bytea NOT NULL,
  actor bytea NOT NULL);
CREATE TABLE api_tokens (
  name text COLLATE "C" PRIMARY KEY,
  role text NOT NULL,
  digest text NOT NULL,
  created bigint NOT NULL,
  expires bigint,
  actor bytea NOT NULL);

CREATE TABLE approvals (
  id text COLLATE "C" PRIMARY KEY,
  gateway text NOT NULL,
  sealed_request bytea NOT NULL,
  sealed_ruling bytea NOT NULL);
CREATE TABLE turns (name bytea PRIMARY KEY, gateway text NOT NULL);
CREATE TABLE holds (
  name bytea PRIMARY KEY,
  reason bytea NOT NULL,
  placed text COLLATE "C" NOT NULL,
  actor bytea NOT NULL);

CREATE TABLE log_heads (gateway text COLLATE "C" PRIMARY KEY, head bytea NOT NULL);
CREATE TABLE log_stretches (
  gateway text COLLATE "C",
  first_seq bigint NOT NULL,
  last_seq bigint,
  earliest bigint NOT NULL,
  latest bigint NOT NULL,
  types text NOT NULL,
  last_hash text NOT NULL,
  packed bytea NOT NULL,
  PRIMARY KEY (gateway, last_seq));
ALTER TABLE log_stretches ALTER packed SET STORAGE EXTERNAL;

INSERT INTO changes VALUES (0, '', 0, '');
)sql";

}  // namespace

Result<bool> has_tables(Session& session, const std::string& location) {
  bool is_there = false;
  EXEAT_TRY(
      session.query("SELECT FROM pg_tables WHERE schemaname = 'exeat' AND tablename = 'fleet'", {},
                    raise(is_there)));
  if (!is_there) return false;
  int64_t version = 0;
  EXEAT_TRY(session.query("SELECT schema_version FROM exeat.fleet", {},
                          [&version](const Columns& row) { version = row.integer(0); }));
  if (version == kPostgresSchemaVersion) return true;
  if (version < 1) {
    return fail("the vault {} is damaged (it has no schema version); restore it from a backup",
                location);
  }
  return fail("the vault {} is from a later release (schema {}; this one reads {}); upgrade exeat",
              location, version, kPostgresSchemaVersion);
}

Result<bool> create_tables(Session& session, const std::string& location) {
  constexpr int64_t kLock = 0x6578656174;  // "exeat"
  EXEAT_TRY(session.queue("SELECT pg_advisory_xact_lock(?1)", {kLock}));
  if (EXEAT_TRY(has_tables(session, location))) return false;
  // IF NOT EXISTS would need the right to make one, even if an administrator has done so.
  bool has_schema = false;
  EXEAT_TRY(
      session.query("SELECT FROM pg_namespace WHERE nspname = 'exeat'", {}, raise(has_schema)));
  if (!has_schema) EXEAT_TRY(session.queue("CREATE SCHEMA exeat", {}));
  for (std::string_view rest = trim(kCreateTables); !rest.empty();) {
    EXEAT_TRY(session.queue(take_until(rest, ';'), {}));
  }
  EXEAT_TRY(session.queue("INSERT INTO fleet VALUES (?1, 0)", {kPostgresSchemaVersion}));
  return true;
}

}  // namespace exeat::store
