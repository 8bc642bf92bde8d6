#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "audit/chain.h"
#include "audit/find/index.h"
#include "audit/find/search.h"
#include "base/json.h"

namespace exeat::audit {

// Tells which lines a query asks for.
class Filter {
 public:
  // For a user or a label, it first searches for their sandboxes.
  static Result<Filter> prepare(const Logs& logs, Query query);

  // Times have one width and one zone, so they sort as text.
  bool is_too_old(std::string_view time) const { return time < since_; }
  bool is_too_new(std::string_view time) const { return !until_.empty() && time >= until_; }
  bool has_period() const { return query_.since || query_.until; }
  bool trusts_index() const { return !query_.distrusts_index; }
  // What the index is to be asked.
  Conditions conditions() const;

  // It fails for a line that looks as if it might, and is not JSON.
  Result<bool> matches(const Envelope& envelope, std::string_view line);

 private:
  explicit Filter(Query query);

  bool asks_whose() const { return !query_.user.empty() || !query_.labels.empty(); }
  bool has_type(std::string_view type) const;
  bool may_have_host(std::string_view line) const;
  bool may_be_theirs(std::string_view line) const;
  bool has_members(const json::value& record) const;
  void note_sandbox(std::string_view line);

  Query query_;
  // As a line would hold them. These rule most lines out without parsing them.
  std::vector<std::string> pieces_;
  std::string host_text_;
  std::string user_text_;
  std::string since_;
  std::string until_;
  // The ids of those that have the user and the labels.
  std::set<std::string, std::less<>> sandboxes_;
};

}  // namespace exeat::audit
