// Secrets that are kept elsewhere: behind a command, in a file, or in Vault or OpenBao.
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/ascii.h"
#include "base/file.h"
#include "vault/broker/providers.h"
#include "vault/command.h"

namespace exeat::vault {
namespace {

// A user's name may come from a token's claim, and must not lead to another's secret.
Result<std::string> for_user(std::string text, const std::string& user) {
  const auto is_plain = [](char c) {
    return is_alnum(c) || std::string_view("@._+-").find(c) != std::string_view::npos;
  };
  for (size_t at = 0; (at = text.find(kUserSlot, at)) != std::string::npos; at += user.size()) {
    if (user.empty() || !is_alnum(user.front()) || !std::ranges::all_of(user, is_plain)) {
      return fail("only a user's name of letters, digits and @._+- can stand for {}", kUserSlot);
    }
    text.replace(at, kUserSlot.size(), user);
  }
  return text;
}

Result<Secret> read_from(const CommandSource& source, const std::string& user, Duration timeout,
                         Minting& minting) {
  Command command{.role = "the command",
                  .setting = "`secrets` in the config",
                  .timeout = timeout,
                  .max_output = kMaxSecretBytes,
                  .stopping = minting.stopping()};
  for (const std::string& word : source.words) {
    command.words.push_back(EXEAT_TRY(for_user(word, user)));
  }
  std::vector<std::pair<std::string, std::string_view>> variables;
  variables.reserve(source.variables.size());
  for (const auto& [name, secret] : source.variables) {
    variables.emplace_back(name, EXEAT_TRY(minting.secret({secret})));
  }
  command.environment = environment_with(variables);
  return run(std::move(command));
}

// The error goes to the sandbox, so it does not name the path.
Result<Secret> read_from(const FileSource& source, const std::string& user) {
  const std::string path = EXEAT_TRY(for_user(source.path, user));
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return fail("its file cannot be read: {}", errno_text(errno));
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return fail("its file is not a regular file; read a pipe with a command instead");
  }
  return Secret::take(EXEAT_TRY(read_all(file.get(), "its file", kMaxSecretBytes)));
}

Result<Token> read_from(const ServerSource& source, const std::string& user, Minting& minting) {
  Call call{.url = source.address.below("/v1/" + EXEAT_TRY(for_user(source.path, user)))};
  call.fields.add("X-Vault-Request", "true");
  if (!source.name_space.empty()) call.fields.add("X-Vault-Namespace", source.name_space);
  if (!source.token_secret.empty()) {
    call.secret_fields.emplace_back("X-Vault-Token",
                                    Secret(EXEAT_TRY(minting.secret({source.token_secret}))));
  }
  const CallAnswer answer = EXEAT_TRY(minting.call(call));
  const json::value body = parse_secret_json(answer.body.reveal());
  if (answer.status == 404) {
    return answered(call.url, answer.status,
                    "no such secret; a path in KV version 2 is MOUNT/data/NAME");
  }
  if (!answer.is_success()) return refusal(call.url, answer.status, body);
  const json::value* data = member(body, "data");
  // KV version 2 has one more level.
  if (data != nullptr && member(*data, "metadata") != nullptr && member(*data, "data") != nullptr) {
    data = member(*data, "data");
  }
  Token token{.value = Secret(data != nullptr ? view_at(*data, source.field) : "")};
  if (token.value.empty()) return fail("the server has no text in the field {}", source.field);
  if (const int64_t lease = seconds_at(body, "lease_duration").value_or(0); lease > 0) {
    token.expires = wall_now() + std::chrono::seconds(lease);
  }
  return token;
}

Result<Token> read_from(const Source& source, const std::string& user, Duration timeout,
                        Minting& minting) {
  if (const auto* const server = std::get_if<ServerSource>(&source.place)) {
    return read_from(*server, user, minting);
  }
  const auto* const file = std::get_if<FileSource>(&source.place);
  const Secret text = EXEAT_TRY(
      file != nullptr ? read_from(*file, user)
                      : read_from(std::get<CommandSource>(source.place), user, timeout, minting));
  const std::string_view value = without_line_end(without_bom(text.reveal()));
  if (value.empty()) return fail("it is empty");
  return Token{.value = Secret(value)};
}

}  // namespace

Result<Token> fetch(const Source& source, const std::string& user, Duration timeout,
                    Minting& minting) {
  Result<Token> token = read_from(source, user, timeout, minting);
  if (!token) {
    return fail("the secret {} cannot be fetched: {}", source.name, token.error().message);
  }
  token->is_minted = false;
  token->cache = source.cache;
  return token;
}

}  // namespace exeat::vault
