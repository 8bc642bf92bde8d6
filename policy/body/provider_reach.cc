// The tables follow the request types in the providers' own Python SDKs. Keys are folded, which
// covers both of Gemini's spellings.
#include "policy/body/provider_reach.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "policy/body/body_pattern.h"
#include "policy/body/json_tree.h"
#include "policy/body/request_parts.h"
#include "policy/path_readings.h"

namespace exeat::policy {

struct Provider {
  Globs hosts;
  // Where JSON may be sent. Other endpoints can start agents, containers and batch jobs.
  Globs paths;
  // Where any body may be sent, since no parameter names a URL.
  Globs upload_paths;
  // The types of tool that the client runs, or that stay within the provider.
  Globs tool_types;
  // The keys that a tool without a type may have.
  Globs untyped_tool_keys;
  // Keys of the client's own data, such as schemas and arguments, which the provider only reads.
  Globs data_keys;
  // Keys that turn on something remote, or name a stored setting that could.
  Globs remote_keys;
};

namespace {

using Kind = JsonTree::Kind;

const std::array<Provider, 3>& providers() {
  static const std::array<Provider, 3> kProviders{{
      {.hosts = {"api.anthropic.com"},
       .paths = {"/v1/messages", "/v1/messages/count_tokens", "/v1/messages/batches"},
       .tool_types = {"custom", "bash_2*", "text_editor_2*", "computer_2*", "memory_2*",
                      "tool_search_tool_*", "advisor_2*"},
       .untyped_tool_keys = {"*"},
       .data_keys = {"input", "inputschema", "inputexamples", "schema", "metadata"},
       .remote_keys = {"mcpservers", "container"}},
      {.hosts = {"api.openai.com", "*.api.openai.com"},
       .paths = {"/v1/chat/completions", "/v1/completions", "/v1/responses", "/v1/responses/*",
                 "/v1/embeddings", "/v1/moderations", "/v1/images/generations", "/v1/images/edits",
                 "/v1/audio/speech"},
       .upload_paths = {"/v1/audio/transcriptions", "/v1/audio/translations"},
       .tool_types = {"function", "custom", "namespace", "tool_search", "apply_patch", "shell",
                      "local_shell", "computer", "computer_use_preview", "file_search",
                      "image_generation"},
       .data_keys = {"parameters", "outputschema", "schema", "arguments", "*metadata", "env"},
       .remote_keys = {"websearchoptions", "container", "networkpolicy", "approvalrequestid"}},
      {.hosts = {"generativelanguage.googleapis.com"},
       .paths = {"/v1*/models/*:generateContent", "/v1*/models/*:streamGenerateContent",
                 "/v1*/models/*:countTokens", "/v1*/models/*:embedContent",
                 "/v1*/models/*:batchEmbedContents", "/v1*/models/*:predict", "/v1/interactions",
                 "/v1beta/interactions", "/v1alpha/interactions"},
       .tool_types = {"function", "computer_use", "file_search"},
       .untyped_tool_keys = {"functiondeclarations", "computeruse", "filesearch"},
       .data_keys = {"functiondeclarations", "parameters", "args", "arguments", "response",
                     "*schema", "responseformat", "partmetadata", "labels"},
       .remote_keys = {"agent", "agentconfig", "webhookconfig", "cachedcontent", "googlesearch",
                       "googlesearchretrieval", "googlemaps", "urlcontext", "mcpservers"}},
  }};
  return kProviders;
}

// In any spelling. check_keys() has seen to it that there is only one.
const JsonTree* find_member(const JsonTree& object, std::string_view folded) {
  const auto found = std::ranges::find(object.children, folded,
                                       [](const JsonTree& each) { return folded_key(each.key); });
  return found == object.children.end() ? nullptr : &*found;
}

Result<> check_keys(const JsonTree& object) {
  std::vector<std::string> keys;
  for (const JsonTree& member : object.children) {
    if (!is_plain_ascii(member.key)) return fail("a key in the JSON is not plain ASCII");
    keys.push_back(folded_key(member.key));
    if (keys.back() == "type" && member.key != "type") {
      return fail("the key 'type' has another spelling");
    }
  }
  std::ranges::sort(keys);
  if (std::ranges::adjacent_find(keys) != keys.end()) return fail("a key in the JSON is repeated");
  return {};
}

// Whether the bytes are in the request, or in the provider's own store of files.
bool is_at_hand(const JsonTree& address) {
  static const Globs kStores{"files/", "https://generativelanguage.googleapis.com/files/",
                             "https://generativelanguage.googleapis.com/v1/files/",
                             "https://generativelanguage.googleapis.com/v1beta/files/"};
  if (address.kind == Kind::kObject) {
    const JsonTree* const url = find_member(address, "url");
    return url != nullptr && is_at_hand(*url);
  }
  const std::string_view text = address.text;
  if (starts_with_ignoring_case(text, "data:")) return true;
  const size_t id = text.rfind('/') + 1;
  return matches_any(kStores, text.substr(0, id)) &&
         std::ranges::all_of(text.substr(id), [](char c) { return is_alnum(c) || c == '-'; });
}

// A bare `url` is left alone: it stands in citations and past results, which nobody fetches.
bool names_a_fetch(std::string_view key, const JsonTree& value) {
  static const Globs kSourcesAtHand{"base64", "text", "content", "file"};
  if (key == "source" && value.kind != Kind::kText) {
    return !matches_any(kSourcesAtHand, value["type"].text);
  }
  if (key == "filedata" && value.text.find(':') != std::string::npos) return !is_at_hand(value);
  return (key.ends_with("uri") || (key.ends_with("url") && key != "url")) && !is_at_hand(value);
}

Result<> check_tool(const Provider& provider, const JsonTree& tool) {
  const auto is_harmless = [&](const JsonTree& member) {
    return member.is_null() || matches_any(provider.untyped_tool_keys, folded_key(member.key));
  };
  const JsonTree& type = tool["type"];
  // A shell with no environment is the client's; check_member() looks at one that is given.
  const bool stays = type.is_null() ? std::ranges::all_of(tool.children, is_harmless)
                                    : matches_any(provider.tool_types, type.text);
  if (tool.kind == Kind::kObject && stays) return {};
  return fail("it has a tool that the provider runs, such as web search, web fetch or MCP");
}

Result<> check_tools(const Provider& provider, const JsonTree& tools) {
  if (tools.kind != Kind::kList) return check_tool(provider, tools);
  for (const JsonTree& tool : tools.children) EXEAT_TRY(check_tool(provider, tool));
  return {};
}

Result<> check_member(const Provider& provider, std::string_view key, const JsonTree& value) {
  if (key == "tools") return check_tools(provider, value);
  if (names_a_fetch(key, value)) return fail("it asks the provider to fetch a URL");
  if (key == "model" && matches_glob("*search*", value.text, LetterCase::kAny)) {
    return fail("its model searches the web");
  }
  if (key == "environment" && value["type"].text != "local") {
    return fail("it asks for an environment that the provider hosts");
  }
  if (key == "prompt" && value.kind == Kind::kObject) {
    return fail("it names a stored prompt, which can have tools of its own");
  }
  if (matches_any(provider.remote_keys, key)) {
    return fail("it has the setting '{}', with which the provider can reach other hosts", key);
  }
  return {};
}

// Gemini's `result` is either the tool's own object, or blocks of content.
bool is_clients_data(const Provider& provider, std::string_view key, const JsonTree& value) {
  return matches_any(provider.data_keys, key) ||
         (key == "result" && value.kind == Kind::kObject && find_member(value, "type") == nullptr);
}

// Every level is looked at, because tools and content can stand in messages, results and batches.
Result<> check_value(const Provider& provider, const JsonTree& value) {
  if (value.kind == Kind::kObject) EXEAT_TRY(check_keys(value));
  for (const JsonTree& child : value.children) {
    if (child.is_null() || (child.kind == Kind::kList && child.children.empty())) continue;
    const std::string key = folded_key(child.key);
    if (is_clients_data(provider, key, child)) continue;
    if (!key.empty()) EXEAT_TRY(check_member(provider, key, child));
    EXEAT_TRY(check_value(provider, child));
  }
  return {};
}

}  // namespace

const Provider* provider_at(const Host& host) {
  for (const Provider& provider : providers()) {
    if (matches_any(provider.hosts, host.text())) return &provider;
  }
  return nullptr;
}

Result<bool> check_provider_head(const Provider& provider, const RequestHead& head) {
  static const Globs kQueryKeys{"beta", "alt", "$alt", "key"};
  if (!head.upgrade.empty()) {
    return fail("a WebSocket's messages are not checked for remote tools; use plain HTTP requests");
  }
  if (only_reads(head) && !head.body.follows) return false;
  const bool takes_any_body = matches_any(provider.upload_paths, head.path());
  if (!is_plain_path(head.path()) ||
      !(takes_any_body || matches_any(provider.paths, head.path()))) {
    return fail("this endpoint is not one that is known to keep data within the provider");
  }
  for (const Parameter& parameter : EXEAT_TRY(parameters_of(head.query()))) {
    if (!matches_any(kQueryKeys, parameter.name)) return fail("its query could add to its body");
  }
  return head.body.follows && !takes_any_body;
}

Result<> check_provider_body(const Provider& provider, const RequestHead& head,
                             std::string_view body) {
  if (body.empty()) return {};
  const Result<std::string> type = media_type_of(head);
  if (!type || *type != "application/json") {
    return fail("only application/json in UTF-8 can be checked for remote tools");
  }
  const JsonTree root = EXEAT_TRY(JsonTree::parse(body));
  if (root.kind != Kind::kObject) return fail("the body is not a JSON object");
  return check_value(provider, root);
}

}  // namespace exeat::policy
