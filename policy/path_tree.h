#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace exeat::policy {

// A path for a rule that matches `path`, and no other.
std::string literal_path(std::string_view path);

// Sums up any number of paths in a few patterns that cover them all, in bounded memory.
class PathTree {
 public:
  // With more names than this in one place, the name there is taken to vary.
  static constexpr size_t kMaxNames = 8;
  static constexpr size_t kMaxDepth = 10;

  // A segment with a mask in it varies too, and so does one that looks like an id.
  void add(std::string_view path);
  // At most `most`, and up to kMaxNames that servers read in several ways. "/**" stands for every
  // path.
  std::vector<std::string> patterns(size_t most) const;

 private:
  struct Node {
    // The name "*" stands for all, and is then the only one.
    std::map<std::string, Node, std::less<>> children;
    bool ends_here = false;
    bool takes_all_below = false;

    Node& child(const std::string& name);
    void absorb(const Node& other);
    void list(const std::string& path, size_t depth, std::vector<std::string>& out) const;
  };

  Node root_;
  std::set<std::string> odd_paths_;
  size_t branches_ = 0;
};

}  // namespace exeat::policy
