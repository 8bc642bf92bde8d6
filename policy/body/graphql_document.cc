// Follows the specification's grammar of executable documents down to the top-level fields. Below
// those, and among arguments, it only pairs brackets.
#include "policy/body/graphql_document.h"

#include <map>
#include <set>

#include "policy/body/graphql_tokens.h"

namespace exeat::policy {
namespace {

using Token = GraphqlTokens::Kind;

// The top level of an operation or a fragment, with its inline fragments flattened.
struct Selections {
  std::vector<std::string_view> fields;
  std::vector<std::string_view> spreads;
};

struct Operation {
  Act::Kind type = Act::Kind::kQuery;
  Selections selections;
};

struct Document {
  // One without a name is under the empty name.
  std::map<std::string_view, Operation> operations;
  std::map<std::string_view, Selections> fragments;
};

Error malformed() { return fail("the GraphQL document is not made of operations and fragments"); }
Error too_deep() {
  return fail("the GraphQL document is nested over the limit of {} levels", kMaxGraphqlDepth);
}
Error repeated() { return fail("two GraphQL operations or fragments have one name, or none"); }

class Parser {
 public:
  explicit Parser(std::string_view source) : tokens_(source) {}

  Result<Document> parse() {
    EXEAT_TRY(tokens_.advance());
    while (tokens_.kind() != Token::kEnd) {
      EXEAT_TRY(count_part());
      if (tokens_.kind() == Token::kString) EXEAT_TRY(tokens_.advance());  // A description.
      const bool is_fragment = EXEAT_TRY(accept("fragment"));
      EXEAT_TRY(is_fragment ? fragment() : operation());
    }
    return std::move(document_);
  }

 private:
  Result<> operation() {
    Operation read;
    std::string_view name;
    if (tokens_.text() != "{") {
      read.type = EXEAT_TRY(operation_type());
      if (tokens_.kind() == Token::kName) name = EXEAT_TRY(take_name());
      EXEAT_TRY(skip_group("("));
    }
    EXEAT_TRY(selection_set(read.selections, 0));
    if (!document_.operations.emplace(name, std::move(read)).second) return repeated();
    return {};
  }

  Result<Act::Kind> operation_type() {
    for (const auto type : {Act::Kind::kQuery, Act::Kind::kMutation, Act::Kind::kSubscription}) {
      if (EXEAT_TRY(accept(name_of(type)))) return type;
    }
    return malformed();
  }

  Result<> fragment() {
    const std::string_view name = EXEAT_TRY(take_name());
    if (name == "on" || !EXEAT_TRY(accept("on"))) return malformed();
    EXEAT_TRY(take_name());
    const auto [entry, is_new] = document_.fragments.try_emplace(name);
    return is_new ? selection_set(entry->second, 0) : repeated();
  }

  // With the directives before it.
  Result<> selection_set(Selections& into, size_t depth) {
    if (depth == kMaxGraphqlDepth) return too_deep();
    EXEAT_TRY(skip_directives());
    if (!EXEAT_TRY(accept("{")) || tokens_.text() == "}") return malformed();
    while (!EXEAT_TRY(accept("}"))) {
      EXEAT_TRY(count_part());
      const bool is_spread = EXEAT_TRY(accept("..."));
      EXEAT_TRY(is_spread ? spread(into, depth) : field(into));
    }
    return {};
  }

  Result<> spread(Selections& into, size_t depth) {
    if (EXEAT_TRY(accept("on"))) {
      EXEAT_TRY(take_name());
    } else if (tokens_.kind() == Token::kName) {
      into.spreads.push_back(EXEAT_TRY(take_name()));
      return skip_directives();
    }
    return selection_set(into, depth + 1);
  }

  Result<> field(Selections& into) {
    std::string_view name = EXEAT_TRY(take_name());
    if (EXEAT_TRY(accept(":"))) name = EXEAT_TRY(take_name());
    into.fields.push_back(name);
    EXEAT_TRY(skip_group("("));
    EXEAT_TRY(skip_directives());
    return skip_group("{");
  }

  Result<> skip_directives() {
    while (EXEAT_TRY(accept("@"))) {
      EXEAT_TRY(take_name());
      EXEAT_TRY(skip_group("("));
    }
    return {};
  }

  // If `opener` is next, goes past the bracket that closes it.
  Result<> skip_group(std::string_view opener) {
    constexpr std::string_view kOpeners = "([{";
    constexpr std::string_view kClosers = ")]}";
    if (tokens_.text() != opener) return {};
    std::string awaited;
    while (tokens_.kind() != Token::kEnd) {
      const char first = tokens_.text().front();
      if (const size_t pair = kOpeners.find(first); pair != std::string_view::npos) {
        if (awaited.size() == kMaxGraphqlDepth) return too_deep();
        awaited += kClosers[pair];
      } else if (kClosers.find(first) != std::string_view::npos) {
        if (first != awaited.back()) break;
        awaited.pop_back();
      }
      EXEAT_TRY(tokens_.advance());
      if (awaited.empty()) return {};
    }
    return malformed();
  }

  Result<bool> accept(std::string_view text) {
    if (tokens_.text() != text) return false;
    EXEAT_TRY(tokens_.advance());
    return true;
  }

  Result<std::string_view> take_name() {
    const std::string_view name = tokens_.text();
    if (tokens_.kind() != Token::kName) return malformed();
    if (name.size() > kMaxActName) return fail("a name is over the limit of {} bytes", kMaxActName);
    EXEAT_TRY(tokens_.advance());
    return name;
  }

  Result<> count_part() {
    if (++parts_ <= kMaxGraphqlParts) return {};
    return fail("the GraphQL document has over {} top-level parts", kMaxGraphqlParts);
  }

  GraphqlTokens tokens_;
  Document document_;
  size_t parts_ = 0;
};

// Each fragment is followed once for each type of operation, so cycles end and work is linear.
using Followed = std::set<std::pair<Act::Kind, std::string_view>>;

Result<> add_fields(const Document& document, const Operation& operation, Followed& followed,
                    Acts& acts) {
  std::vector<const Selections*> pending{&operation.selections};
  while (!pending.empty()) {
    const Selections& next = *pending.back();
    pending.pop_back();
    for (const std::string_view name : next.fields) {
      acts.push_back({operation.type, std::string(name)});
    }
    for (const std::string_view name : next.spreads) {
      const auto found = document.fragments.find(name);
      if (found == document.fragments.end()) return fail("a GraphQL fragment is not defined");
      if (followed.emplace(operation.type, name).second) pending.push_back(&found->second);
    }
  }
  return {};
}

}  // namespace

Result<Acts> read_graphql_document(std::string_view source, std::string_view operation_name) {
  const Document document = EXEAT_TRY(Parser(source).parse());
  if (document.operations.size() > 1 && document.operations.contains("")) return repeated();
  Acts acts;
  Followed followed;
  for (const auto& [name, operation] : document.operations) {
    // Some servers run a lone operation whatever name is asked for.
    if (operation_name.empty() || name == operation_name || document.operations.size() == 1) {
      EXEAT_TRY(add_fields(document, operation, followed, acts));
    }
  }
  if (acts.empty()) return fail("the GraphQL document lacks the operation that is asked for");
  return acts;
}

}  // namespace exeat::policy
