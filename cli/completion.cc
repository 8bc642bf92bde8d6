#include "cli/completion.h"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "admin/client.h"
#include "base/ascii.h"
#include "cli/output.h"
#include "config/load.h"
#include "config/presets.h"

namespace exeat::cli {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kBash = R"sh(_exeat() {
  mapfile -t COMPREPLY < <("${COMP_WORDS[0]}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _exeat exeat
)sh";

constexpr std::string_view kZsh = R"sh(#compdef exeat
_exeat() {
  local -a found=(${(f)"$("${words[1]}" __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (($#found)); then compadd -a found; else _files; fi
}
if [[ ${funcstack[1]} == _exeat ]]; then _exeat "$@"; else compdef _exeat exeat; fi
)sh";

constexpr std::string_view kFish = R"sh(function __exeat_complete
  set -l words (commandline -opc)
  set -l typed (commandline -ct)
  $words[1] __complete $words[2..] "$typed" 2>/dev/null
end
complete -c exeat -f -n '__exeat_complete | string length -q' -a '(__exeat_complete)'
)sh";

// Only a running gateway is asked. Opening the vault could prompt, or wait for a lock.
Words from_gateway(const Home& home, std::string_view path, std::string_view key) {
  Words words;
  std::optional<admin::Client> gateway = admin::Client::connect(home);
  const Result<json::value> rows = gateway ? gateway->call("GET", path) : json::value();
  for (const json::value& row : rows && rows->is_array() ? rows->get_array() : json::array()) {
    if (view_at(row, "state") != "revoked" && view_at(row, "state") != "expired") {
      words.push_back(text_at(row, key));
    }
  }
  return words;
}

template <typename Map>
Words keys_of(const Map& map) {
  Words keys;
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

Words from_config(const Home& home, std::string_view kind) {
  const auto snapshot = config::load(home.config());
  if (!snapshot) return {};
  return kind == "profile" ? keys_of((*snapshot)->profiles) : keys_of((*snapshot)->credentials);
}

// `group` is the command's first word, and `name` the option's, with no dashes.
Words values_for(const CLI::Option& option, const std::string& group, const Home& home) {
  const std::string& name = option.get_single_name();
  Words words;
  // CLI11 describes a choice as "TEXT:{a,b}".
  const std::string type = option.get_type_name();
  std::string_view choices = type;
  take_until(choices, '{');
  for (choices = take_until(choices, '}'); !choices.empty();) {
    words.emplace_back(take_until(choices, ','));
  }
  if (!words.empty()) return words;

  static const std::map<std::string, Words> kFixed{{"isolation", {"vm", "gvisor", "process"}},
                                                   {"mark", {"private", "untrusted"}},
                                                   {"decision", {"allow", "deny", "observed"}},
                                                   {"format", {"json", "shell", "docker"}}};
  if (kFixed.contains(name)) return kFixed.at(name);
  if (name == "profile") return from_config(home, name);
  if (name == "credential" || name == "grant") return from_config(home, "credential");
  if (name == "sandbox" || (name == "id" && group == "sandbox")) {
    return from_gateway(home, "/v1/sandboxes", "name");
  }
  if (name == "id" && group != "log") return from_gateway(home, "/v1/" + group, "id");
  if (name == "name" && (group == "secret" || group == "token")) {
    return from_gateway(home, fmt::format("/v1/{}s", group), "name");
  }
  if (name != "preset" && group != "presets") return {};
  const auto presets = config::all_presets();
  for (const config::Preset& preset : presets ? *presets : std::span<const config::Preset>()) {
    words.push_back(preset.name);
  }
  return words;
}

// Where a command line has got to.
struct Position {
  const CLI::App* command;
  std::string group;
  // The option whose value comes next, if one does.
  const CLI::Option* waiting = nullptr;
  size_t words = 0;

  void pass(const std::string& word) {
    if (waiting != nullptr) {
      if (word != "=") waiting = nullptr;  // bash makes three words of --profile=NAME.
    } else if (word.starts_with('-')) {
      const CLI::Option* const option = command->get_option_no_throw(word);
      if (option != nullptr && option->get_expected_min() > 0) waiting = option;
    } else if (const auto below = command->get_subcommands(
                   [&](const CLI::App* app) { return app->get_name() == word && !word.empty(); });
               !below.empty()) {
      command = below.front();
      if (group.empty()) group = word;
    } else {
      ++words;
    }
  }
};

Words candidates(const Position& position, std::string_view typed, const Home& home) {
  if (position.waiting != nullptr) return values_for(*position.waiting, position.group, home);
  Words words;
  std::vector<const CLI::Option*> options = position.command->get_options();
  for (const CLI::App* const below : position.command->get_subcommands({})) {
    // One with no name is a group of options.
    if (below->get_name().empty()) {
      std::ranges::copy(below->get_options(), std::back_inserter(options));
    }
    if (!below->get_name().empty() && position.words == 0) words.push_back(below->get_name());
  }
  size_t earlier = 0;
  for (const CLI::Option* const option : options) {
    if (option->get_group().empty()) continue;
    for (const std::string& name : typed.starts_with('-') ? option->get_lnames() : Words()) {
      words.push_back("--" + name);
    }
    if (!option->get_positional() || typed.starts_with('-')) continue;
    if (earlier++ == position.words || option->get_items_expected_max() > 1) {
      std::ranges::copy(values_for(*option, position.group, home), std::back_inserter(words));
    }
  }
  return words;
}

}  // namespace

Result<int> print_completion(const Context& /*context*/, const std::string& shell) {
  if (shell == "bash") return print(kBash);
  return print(shell == "zsh" ? kZsh : kFish);
}

int complete(const CommandTree& tree, std::span<char* const> words) {
  const Result<Home> home = Home::from_environment();
  if (words.empty() || !home) return kSuccess;
  Position position{&tree.root()};
  for (const std::string word : words.first(words.size() - 1)) {
    if (word == "--") return kSuccess;
    position.pass(word);
  }
  const std::string_view typed = words.back() == std::string_view("=") ? "" : words.back();
  // Whatever a shell would read as more than a word is not offered.
  const auto is_plain = [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '.'; };
  std::string lines;
  for (const std::string& word : candidates(position, typed, *home)) {
    if (word.starts_with(typed) && std::ranges::all_of(word, is_plain)) lines += word + '\n';
  }
  return print(lines) ? kSuccess : kFailure;
}

}  // namespace exeat::cli
