#pragma once

#include <string>

#include "store/sql.h"

// The tables, which are all in the schema `exeat`.
namespace exeat::store {

// False if there are none. Fails if they are of a later release.
Result<bool> has_tables(Session& session, const std::string& location);

// Within a transaction. False if they are there; two that try at once take turns.
Result<bool> create_tables(Session& session, const std::string& location);

}  // namespace exeat::store
