#include "sandbox-launcher/host/process_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "base/ascii.h"
#include "sandbox-launcher/channel/census.h"

namespace exeat::launcher {
namespace {

// Each round stops the children that were born during the one before.
constexpr int kMostRounds = 20;

bool is_stopped(pid_t pid) {
  const std::string text = proc_text(fmt::format("/proc/{}/stat", pid));
  return std::string_view(text).substr(text.rfind(')') + 1).starts_with(" T");
}

std::vector<pid_t> below_init(pid_t top) {
  std::vector<pid_t> tree = process_tree(top);
  tree.erase(tree.begin(), tree.begin() + std::min<ptrdiff_t>(2, std::ssize(tree)));
  return tree;
}

}  // namespace

std::vector<pid_t> process_tree(pid_t top) {
  std::vector<pid_t> tree{top};
  for (size_t next = 0; next < tree.size(); ++next) {
    std::error_code error;
    for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", tree[next]), error),
         end;
         !error && task != end; task.increment(error)) {
      const std::string children = proc_text(task->path() / "children");
      for (std::string_view rest = children; !rest.empty();) {
        if (const auto pid = parse_decimal(take_until(rest, ' '))) {
          tree.push_back(static_cast<pid_t>(*pid));
        }
      }
    }
  }
  return tree;
}

void Freezer::freeze(pid_t top) {
  std::vector<pid_t> tree = below_init(top);
  if (!std::exchange(is_frozen_, true)) {
    stopped_before_.clear();
    std::ranges::copy_if(tree, std::inserter(stopped_before_, stopped_before_.end()), is_stopped);
  }
  for (int round = 0; round < kMostRounds; ++round) {
    for (const pid_t pid : tree) kill(pid, SIGSTOP);
    const std::vector<pid_t> earlier = std::exchange(tree, below_init(top));
    if (earlier == tree) return;
  }
}

void Freezer::thaw(pid_t top) {
  is_frozen_ = false;
  std::vector<pid_t> tree = below_init(top);
  std::ranges::reverse(tree);
  for (const pid_t pid : tree) {
    if (!stopped_before_.contains(pid)) kill(pid, SIGCONT);
  }
}

}  // namespace exeat::launcher
