#include "policy/body/graphql_request.h"

#include <algorithm>

#include "base/digest.h"
#include "policy/body/graphql_document.h"
#include "policy/body/json_rpc.h"
#include "policy/body/json_tree.h"
#include "policy/body/request_parts.h"

namespace exeat::policy {
namespace {

using Kind = JsonTree::Kind;

// Any other key could name a stored document, which the origin would run in place of the text.
Result<> check_only(const JsonTree& object, std::initializer_list<std::string_view> names) {
  EXEAT_TRY(object.check_plain(names));
  for (const JsonTree& member : object.children) {
    if (std::ranges::count(names, member.key) == 0 && !member.is_null()) {
      return fail(
          "the request has a key that GraphQL over HTTP lacks, and that could name a persisted "
          "query; send the query's text, and JSON as application/json");
    }
  }
  return {};
}

Result<> check_extensions(const JsonTree& extensions, std::string_view source) {
  if (extensions.is_null()) return {};
  EXEAT_TRY(check_only(extensions, {"persistedQuery", "clientLibrary"}));
  const JsonTree& persisted = extensions["persistedQuery"];
  if (persisted.is_null()) return {};
  EXEAT_TRY(check_only(persisted, {"version", "sha256Hash"}));
  if (persisted["sha256Hash"].text == sha256(source).hex()) return {};
  return fail("the persisted query's hash is not that of its text");
}

Result<Acts> read_request(const JsonTree& request) {
  EXEAT_TRY(check_only(request, {"query", "operationName", "variables", "extensions"}));
  const JsonTree& source = request["query"];
  const JsonTree& name = request["operationName"];
  if (source.kind != Kind::kText || source.text.empty()) {
    return fail("the request lacks its query's text, as a persisted query does; send the text");
  }
  if (!name.is_null() && name.kind != Kind::kText) return fail("operationName is not a string");
  EXEAT_TRY(check_extensions(request["extensions"], source.text));
  return read_graphql_document(source.text, name.text);
}

Result<Acts> read_json(std::string_view body) {
  const JsonTree root = EXEAT_TRY(JsonTree::parse(body));
  if (root.kind != Kind::kList) return read_request(root);
  if (root.children.empty() || root.children.size() > kMaxBatch) {
    return fail("a batch must have from 1 to {} requests", kMaxBatch);
  }
  Acts acts;
  for (const JsonTree& request : root.children) {
    for (Act& act : EXEAT_TRY(read_request(request))) acts.push_back(std::move(act));
    if (acts.size() > kMaxGraphqlParts) {
      return fail("the batch has over {} top-level fields", kMaxGraphqlParts);
    }
  }
  return acts;
}

Result<Acts> read_form(std::string_view form) {
  JsonTree request{.kind = Kind::kObject};
  for (auto& [name, value] : EXEAT_TRY(parameters_of(form))) {
    JsonTree member{.kind = Kind::kText, .text = std::move(value)};
    if (name == "extensions") member = EXEAT_TRY(JsonTree::parse(member.text));
    member.key = std::move(name);
    request.children.push_back(std::move(member));
  }
  return read_request(request);
}

}  // namespace

Result<Acts> read_graphql(const RequestHead& head, std::string_view body) {
  if (body.empty()) {
    return head.query().empty() && only_reads(head) ? Acts() : read_form(head.query());
  }
  if (!head.query().empty()) {
    return fail("a GraphQL request has both a query string and a body; send only one");
  }
  const std::string type = EXEAT_TRY(media_type_of(head));
  if (type == "application/json") return read_json(body);
  // Some servers stop at the end of a first gzip member. JSON cut short is an error; these are not.
  if (head.fields.find("content-encoding")) return fail("only JSON may be compressed for GraphQL");
  if (type == "application/graphql") return read_graphql_document(body, "");
  if (type == "application/x-www-form-urlencoded") return read_form(body);
  return fail("GraphQL must come as application/json, application/graphql or a URL-encoded form");
}

}  // namespace exeat::policy
