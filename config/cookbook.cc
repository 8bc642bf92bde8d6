#include "config/cookbook.h"

#include <algorithm>

#include "base/file.h"
#include "base/http_message.h"
#include "config/names.h"
#include "config/recipes.h"
#include "vault/vault.h"

namespace exeat::config {
namespace {

using vault::Cookbook;
using vault::kUserSlot;
using vault::Source;

bool names_user(std::string_view text) { return text.find(kUserSlot) != std::string_view::npos; }

Result<> read_command(const Node& node, std::string_view folder, Source& source) {
  vault::CommandSource& command = source.place.emplace<vault::CommandSource>();
  command.words = EXEAT_TRY(node.part("command").command());
  // The gateway's own folder is no place that the config knows.
  std::string& program = command.words.front();
  if (program.find('/') != std::string::npos) program = resolve_path(folder, program);
  source.is_personal = std::ranges::any_of(command.words, names_user);
  const std::span<const Node> variables = EXEAT_TRY(node.part("env").members());
  for (const Node& variable : variables) {
    EXEAT_TRY(variable.locate(check_name(variable.key)));
    command.variables[variable.key] = EXEAT_TRY(variable.secret_name());
  }
  return {};
}

Result<> read_server(const Node& node, Source& source) {
  EXEAT_TRY(node.check_keys({"address", "path", "field", "namespace", "token_secret"}));
  vault::ServerSource& server = source.place.emplace<vault::ServerSource>();
  const Node* const address = EXEAT_TRY(node.require("address"));
  server.address = EXEAT_TRY(address->url(true));
  server.path = EXEAT_TRY(node.required_text("path"));
  server.path.erase(0, server.path.find_first_not_of('/'));
  if (!Url::parse("https://host/" + server.path)) {
    return node.part("path").error("'path' is part of a URL; write it like secret/data/crm");
  }
  server.field = EXEAT_TRY(node.required_text("field"));
  EXEAT_TRY(node.read("namespace", server.name_space));
  if (!is_field_value(server.name_space)) {
    return node.part("namespace").error("'namespace' has a control character; remove it");
  }
  if (const Node* const token = node.find("token_secret")) {
    server.token_secret = EXEAT_TRY(token->secret_name());
  }
  source.is_personal = names_user(server.path);
  return {};
}

Result<Source> read_source(const Node& node, std::string_view folder) {
  EXEAT_TRY(node.locate(vault::check_secret_name(node.key)));
  if (node.kind == Node::Kind::kText) {
    return node.error("no value belongs in this file; store it with 'exeat secret set {}'",
                      node.key);
  }
  EXEAT_TRY(node.check_keys({"command", "file", "vault", "env", "cache"}));
  const auto is_place = [](const Node& member) {
    return member.key != "env" && member.key != "cache";
  };
  if (std::ranges::count_if(node.children, is_place) != 1) {
    return node.error("a secret has one source; give it one of command, file and vault");
  }
  if (node.find("env") != nullptr && node.find("command") == nullptr) {
    return node.part("env").error("only a command takes 'env'; remove it");
  }
  Source source{.name = node.key, .fingerprint = fingerprint_of(node.to_json())};
  EXEAT_TRY(node.read("cache", source.cache));
  if (const Node* const file = node.find("file")) {
    std::string path = EXEAT_TRY(file->path(folder));
    source.is_personal = names_user(path);
    source.place = vault::FileSource{std::move(path)};
  } else if (const Node* const server = node.find("vault")) {
    EXEAT_TRY(read_server(*server, source));
  } else {
    EXEAT_TRY(read_command(node, folder, source));
  }
  return source;
}

// Holds each use of a secret to what its source, if it has one, can give.
class UseCheck {
 public:
  UseCheck(const Node& section, const Cookbook& book) : section_(section), book_(book) {}

  Result<> only_from_vault(const std::string& secret, std::string_view role) const {
    if (!book_.sources.contains(secret)) return {};
    return section_.part(secret).error(
        "'{}' is {}, which only the vault can hold; remove its source", secret, role);
  }

  Result<> has_scope(const std::string& secret, bool is_personal, std::string_view reader) const {
    const auto found = book_.sources.find(secret);
    if (found == book_.sources.end() || found->second.is_personal == is_personal) return {};
    return section_.part(secret).error("'{}' reads this as a {} secret; {} its source", reader,
                                       is_personal ? "personal" : "shared",
                                       is_personal ? "put {user} in" : "take {user} out of");
  }

  Result<> credential(const policy::Credential& credential) const {
    EXEAT_TRY(only_from_vault(credential.certificate, "a 'client_certificate'"));
    EXEAT_TRY(has_scope(credential.secret.name, credential.is_personal, credential.name));
    const auto* const oauth =
        credential.recipe ? std::get_if<vault::OAuth2>(&credential.recipe->provider) : nullptr;
    if (oauth == nullptr) return {};
    if (oauth->flow == vault::OAuth2::Flow::kRefreshToken) {
      EXEAT_TRY(only_from_vault(credential.secret.name, "a refresh token"));
    }
    return has_scope(oauth->client_secret, false, credential.name);
  }

  // These two rules leave no room for a circle.
  Result<> source(const Source& source) const {
    if (const auto* const command = std::get_if<vault::CommandSource>(&source.place)) {
      for (const auto& entry : command->variables) {
        EXEAT_TRY(only_from_vault(entry.second, "a command's variable"));
      }
    }
    const auto* const server = std::get_if<vault::ServerSource>(&source.place);
    const auto token =
        server != nullptr ? book_.sources.find(server->token_secret) : book_.sources.end();
    if (token == book_.sources.end()) return {};
    if (std::holds_alternative<vault::ServerSource>(token->second.place)) {
      return section_.part(token->first)
          .error("a server's token cannot come from a server; use a file or a command");
    }
    return has_scope(token->first, false, source.name);
  }

 private:
  const Node& section_;
  const Cookbook& book_;
};

}  // namespace

Result<std::shared_ptr<const Cookbook>> read_cookbook(const Node& root, const Snapshot& snapshot) {
  Cookbook book{.timeout = snapshot.timeouts.provider};
  const Node& section = root.part("secrets");
  const std::span<const Node> members = EXEAT_TRY(section.members());
  for (const Node& member : members) {
    book.sources[member.key] = EXEAT_TRY(read_source(member, parent_folder(snapshot.file)));
  }
  const UseCheck check(section, book);
  for (const auto& entry : book.sources) EXEAT_TRY(check.source(entry.second));
  for (const auto& [name, credential] : snapshot.credentials) {
    EXEAT_TRY(check.credential(*credential));
    if (credential->recipe) book.recipes[name] = credential->recipe;
  }
  for (const Node& canary : root.part("canaries").children) {
    EXEAT_TRY(check.only_from_vault(canary.part("secret").scalar, "a canary"));
  }
  if (snapshot.origins.proxy) {
    EXEAT_TRY(check.only_from_vault(snapshot.origins.proxy->secret, "the proxy's password"));
  }
  return std::make_shared<const Cookbook>(std::move(book));
}

}  // namespace exeat::config
