#pragma once

#include <string>

#include "base/result.h"
#include "store/sqlite/connection.h"

// The database file as a whole: its schema, and the checks before anything in it is trusted.
namespace exeat::store {

// A crash leaves the whole file or none of it.
Result<> create_database(const std::string& path);

// With empty tables. `path` stands in errors.
Result<SqliteConnection> database_in_memory(const std::string& path);

// Checks the file, and only then brings an older schema up to date.
Result<SqliteConnection> open_database(const std::string& path);

}  // namespace exeat::store
