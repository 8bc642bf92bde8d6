#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.h"
#include "policy/body/act.h"

namespace exeat::policy {

constexpr size_t kMaxGraphqlDepth = 256;
// Definitions, top-level fields and spreads together.
constexpr size_t kMaxGraphqlParts = 100'000;

// The top-level fields of the operation of this name, by their own names and through fragments;
// with no name, those of every operation. Directives are not heeded, so a skipped field counts.
// Errors quote nothing.
Result<Acts> read_graphql_document(std::string_view source, std::string_view operation_name);

}  // namespace exeat::policy
