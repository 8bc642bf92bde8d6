#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

namespace exeat::policy {

// The tokens of a GraphQL document, one at a time. It refuses text at which servers would end a
// comment or a string in different places. Errors quote nothing.
class GraphqlTokens {
 public:
  enum class Kind : uint8_t { kEnd, kName, kNumber, kString, kPunctuator };

  // There is no token before the first advance().
  explicit GraphqlTokens(std::string_view source) : rest_(source) {}

  Result<> advance();
  Kind kind() const { return kind_; }
  // Points into the source. A string keeps its quotes, so it equals no other token.
  std::string_view text() const { return text_; }

 private:
  Result<> skip_ignored();
  Result<> take(Kind kind, const Result<size_t>& size);

  std::string_view rest_;
  Kind kind_ = Kind::kEnd;
  std::string_view text_;
};

}  // namespace exeat::policy
