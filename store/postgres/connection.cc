#include "store/postgres/connection.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/ascii.h"
#include "base/file.h"
#include "base/home.h"
#include "base/text.h"

namespace exeat::store {
namespace {

constexpr Oid kBigint = 20;
constexpr int kBinary = 1;
// Bounds what libpq buffers, and how long the server sees a transaction stand idle.
constexpr size_t kMostQueued = 512;
constexpr size_t kMaxPasswordBytes = 4096;

// A gateway that vanishes within a transaction must not keep the others from writing, nor may
// backends pile up behind a lock after we have given up on them. And a plan
// that is made while a table is small is kept until the next ANALYZE, so it must use the index.
// The cost that this lays on a needed scan would otherwise start the JIT compiler.
constexpr std::string_view kSessionSettings = R"sql(
SELECT set_config('search_path', 'exeat', false),
  set_config('idle_in_transaction_session_timeout', '2s', false),
  set_config('lock_timeout', '4s', false),
  set_config('enable_seqscan', 'off', false), set_config('jit', 'off', false),
  set_config('default_transaction_isolation', 'read committed', false),
  set_config('synchronous_commit',
             replace(current_setting('synchronous_commit'), 'off', 'on'), false))sql";

using OwnedResult = std::unique_ptr<PGresult, decltype(&PQclear)>;
using OwnedOptions = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;

class ResultColumns final : public Columns {
 public:
  ResultColumns(const PGresult* result, int row) : result_(result), row_(row) {}

  std::string bytes(int index) const override { return std::string(view(index)); }
  // Of whatever width, in network order.
  int64_t integer(int index) const override {
    uint64_t number = 0;
    for (const char c : view(index)) number = (number << 8U) | static_cast<unsigned char>(c);
    return static_cast<int64_t>(number);
  }
  bool is_null(int index) const override { return PQgetisnull(result_, row_, index) == 1; }

 private:
  std::string_view view(int index) const {
    return {PQgetvalue(result_, row_, index),
            static_cast<size_t>(PQgetlength(result_, row_, index))};
  }

  const PGresult* result_;
  int row_;
};

// Parameters as libpq takes them. In binary, text and bytea are both their bytes.
class Values {
 public:
  explicit Values(const Parameters& parameters) {
    numbers_.reserve(parameters.size());
    for (const Parameter& each : parameters) {
      std::visit([this](const auto& value) { add(value); }, each);
    }
  }

  std::vector<Oid> types;
  std::vector<const char*> starts;
  std::vector<int> lengths;

 private:
  void add(Oid type, const char* start, size_t length) {
    types.push_back(type);
    starts.push_back(start);
    lengths.push_back(static_cast<int>(length));
  }
  // The server tells the type from the column.
  void add(std::string_view text) { add(0, text.empty() ? "" : text.data(), text.size()); }
  void add(Blob blob) { add(blob.bytes); }
  void add(int64_t number) { add(std::optional(number)); }
  void add(std::optional<int64_t> number) {
    if (!number) return add(kBigint, nullptr, 0);
    const uint64_t& stored = numbers_.emplace_back(htobe64(*number));
    add(kBigint, reinterpret_cast<const char*>(&stored), sizeof stored);
  }

  std::vector<uint64_t> numbers_;
};

// libpq's messages have several lines, of which the first has the cause.
std::string first_line(std::string_view message) {
  return printable(trim(take_until(message, '\n')));
}

Result<std::map<std::string, Secret>> parse_url(const std::string& url) {
  char* complaint = nullptr;
  const OwnedOptions options(PQconninfoParse(url.c_str(), &complaint), PQconninfoFree);
  PQfreemem(complaint);  // It may quote the password.
  if (!options || !(url.starts_with("postgres://") || url.starts_with("postgresql://"))) {
    return fail(
        "that is not a URL that libpq takes; write it like "
        "postgres://USER@HOST:5432/DATABASE?sslmode=verify-full, with odd characters "
        "percent-encoded");
  }
  std::map<std::string, Secret> values;
  for (const PQconninfoOption* each = options.get(); each->keyword != nullptr; ++each) {
    if (each->val != nullptr) values[each->keyword] = Secret::take(each->val);
  }
  // An '@' or a '/' in a password ends it early, and its rest would be shown as a host or a name.
  for (const char* const key : {"host", "port", "dbname"}) {
    const auto found = values.find(key);
    if (found != values.end() && found->second.reveal().find('@', 1) != kNowhere) {
      return fail("the URL has an '@' too many; in a password write '@' as %40 and '/' as %2F");
    }
  }
  return values;
}

}  // namespace

Result<std::string> describe_postgres(const std::string& url) {
  std::map<std::string, Secret> values = EXEAT_TRY(parse_url(url));
  const std::string_view port = values["port"].reveal();
  return printable(fmt::format("postgres://{}{}{}/{}", values["host"].reveal(),
                               port.empty() ? "" : ":", port, values["dbname"].reveal()));
}

Result<PostgresOptions> PostgresOptions::of(const PostgresAddress& address) {
  PostgresOptions options;
  options.location_ = EXEAT_TRY(describe_postgres(address.url));
  options.password_file_ = address.password_file;
  auto& values = options.values_ = EXEAT_TRY(parse_url(address.url));
  const OwnedOptions known(PQconndefaults(), PQconninfoFree);
  for (const PQconninfoOption* each = known.get(); each != nullptr && each->keyword != nullptr;
       ++each) {
    if (each->envvar == nullptr) continue;
    if (std::optional<std::string> value = environment_variable(each->envvar)) {
      values.try_emplace(each->keyword, Secret::take(std::move(*value)));
    }
  }
  values.try_emplace("connect_timeout", std::to_string(PostgresConnection::kPatience.count()));
  values.try_emplace("target_session_attrs", "read-write");
  values.try_emplace("application_name", "exeat");
  return options;
}

Result<std::unique_ptr<PostgresConnection>> PostgresConnection::open(
    const PostgresOptions& options) {
  std::vector<const char*> keys;
  std::vector<Secret> values;
  const auto add = [&](const char* key, std::string_view value) {
    keys.push_back(key);
    values.push_back(Secret::join({value, std::string_view("\0", 1)}));
  };
  for (const auto& [key, value] : options.values_) add(key.c_str(), value.reveal());
  if (!options.password_file_.empty()) {
    const Secret text =
        Secret::take(EXEAT_TRY(read_file(options.password_file_, kMaxPasswordBytes)));
    add("password", without_line_end(without_bom(text.reveal())));
  }
  std::vector<const char*> starts;
  starts.reserve(values.size() + 1);
  for (const Secret& value : values) starts.push_back(value.reveal().data());
  keys.push_back(nullptr);
  starts.push_back(nullptr);

  PGconn* const raw = PQconnectdbParams(keys.data(), starts.data(), 0);
  auto connection = std::make_unique<PostgresConnection>(raw, options.location_);
  if (PQstatus(raw) != CONNECTION_OK || PQsetnonblocking(raw, 1) != 0 ||
      PQenterPipelineMode(raw) != 1) {
    return connection->broken(PQerrorMessage(raw));
  }
  PQsetNoticeProcessor(raw, [](void*, const char*) {}, nullptr);
  EXEAT_TRY(connection->query(kSessionSettings, {}, {}));
  return connection;
}

PostgresConnection::PostgresConnection(pg_conn* connection, std::string location)
    : connection_(connection), location_(std::move(location)) {}

PostgresConnection::~PostgresConnection() { PQfinish(connection_); }

int PostgresConnection::fd() const { return PQsocket(connection_); }

Result<> PostgresConnection::prepare(std::string_view sql, const Parameters& parameters) {
  std::string text(sql);
  std::ranges::replace(text, '?', '$');
  const std::string name = fmt::format("s{}", prepared_.size());
  const Values values(parameters);
  if (PQsendPrepare(connection_, name.c_str(), text.c_str(), static_cast<int>(parameters.size()),
                    values.types.data()) != 1) {
    return broken(PQerrorMessage(connection_));
  }
  queued_.emplace_back();
  prepared_.emplace(sql, name);
  return {};
}

Result<> PostgresConnection::queue(std::string_view sql, const Parameters& parameters,
                                   EachRow each_row) {
  if (failure_) return *failure_;
  if (!prepared_.contains(sql)) EXEAT_TRY(prepare(sql, parameters));
  const Values values(parameters);
  const std::vector<int> formats(parameters.size(), kBinary);
  if (PQsendQueryPrepared(connection_, prepared_.find(sql)->second.c_str(),
                          static_cast<int>(parameters.size()), values.starts.data(),
                          values.lengths.data(), formats.data(), kBinary) != 1) {
    return broken(PQerrorMessage(connection_));
  }
  queued_.push_back(std::move(each_row));
  return queued_.size() < kMostQueued ? Result<>() : settle();
}

Result<> PostgresConnection::query(std::string_view sql, const Parameters& parameters,
                                   EachRow each_row) {
  EXEAT_TRY(queue(sql, parameters, std::move(each_row)));
  return settle();
}

Result<> PostgresConnection::settle() {
  if (failure_) return *failure_;
  if (PQpipelineSync(connection_) != 1) return broken(PQerrorMessage(connection_));
  for (const EachRow& each_row : std::exchange(queued_, {})) {
    EXEAT_TRY(take_result(each_row));
    EXEAT_TRY(await_result());
    PQclear(PQgetResult(connection_));  // The null that ends a statement's results.
  }
  return take_result({});
}

Result<> PostgresConnection::await_result() {
  while (true) {
    const int unsent = PQflush(connection_);
    if (unsent < 0) return broken(PQerrorMessage(connection_));
    if (PQisBusy(connection_) == 0) return {};
    pollfd socket{.fd = fd(), .events = unsent > 0 ? short{POLLIN | POLLOUT} : short{POLLIN}};
    const int ready = poll(&socket, 1, static_cast<int>(Duration(kPatience).count()));
    if (ready == 0) return broken(fmt::format("it was silent for {} s", kPatience.count()));
    if (PQconsumeInput(connection_) != 1) return broken(PQerrorMessage(connection_));
  }
}

Result<> PostgresConnection::take_result(const EachRow& each_row) {
  EXEAT_TRY(await_result());
  const OwnedResult result(PQgetResult(connection_), PQclear);
  const ExecStatusType status = PQresultStatus(result.get());
  if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK && status != PGRES_PIPELINE_SYNC) {
    // Its details could quote a row.
    const char* const cause = PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
    return broken(cause != nullptr ? cause : PQerrorMessage(connection_));
  }
  for (int row = 0; each_row && row < PQntuples(result.get()); ++row) {
    each_row(ResultColumns(result.get(), row));
  }
  return {};
}

// A server that shuts down says so first, and hangs up after.
bool PostgresConnection::is_sound() {
  pollfd socket{.fd = fd(), .events = POLLIN};
  return !failure_ && poll(&socket, 1, 0) == 0;
}

bool PostgresConnection::take_notifications() {
  bool has_any = PQconsumeInput(connection_) != 1;
  while (PGnotify* const notification = PQnotifies(connection_)) {
    PQfreemem(notification);
    has_any = true;
  }
  return has_any;
}

Error PostgresConnection::broken(std::string_view cause) {
  failure_ = fail("cannot use the database {}: {}; check the server, and `store` in the config",
                  location_, first_line(cause));
  return *failure_;
}

}  // namespace exeat::store
