#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/pinned.h"
#include "cli/commands.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's own.
class App;
}  // namespace CLI

namespace exeat::cli {

using Action = std::function<Result<int>(const Context&)>;

// `options` is read when the action runs.
template <typename Options>
Action with(Result<int> (*action)(const Context&, const Options&), const Options& options) {
  return [action, &options](const Context& context) { return action(context, options); };
}

// Commands, the options that they all take, and the action of the one that was chosen.
class CommandTree : Pinned {
 public:
  CommandTree();
  ~CommandTree();

  CLI::App& root() const { return *root_; }
  CLI::App& command(CLI::App& parent, const char* name, const char* help, Action action);
  CLI::App& group(const char* name, const char* help) const;

  // Once the root has parsed the arguments.
  Result<int> act() const;

 private:
  void add_common_options(CLI::App& app);

  std::unique_ptr<CLI::App> root_;
  Action action_;
  std::string config_;
  bool json_ = false;
};

}  // namespace exeat::cli
