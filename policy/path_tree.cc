#include "policy/path_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "policy/path_readings.h"

namespace exeat::policy {
namespace {

constexpr std::string_view kAny = "*";

// Numbers, hashes, UUIDs and masks. Versions of an API, such as v1 or 2024-06-01, are none.
bool varies(std::string_view segment) {
  constexpr size_t kShortestHash = 16;
  constexpr size_t kLongestName = 128;
  const auto is_hex = [](char c) {
    return is_digit(c) || c == '-' || (to_lower(c) >= 'a' && to_lower(c) <= 'f');
  };
  if (segment.empty()) return false;
  return segment.find('*') != std::string_view::npos || segment.size() > kLongestName ||
         std::ranges::all_of(segment, is_digit) ||
         (segment.size() >= kShortestHash && std::ranges::all_of(segment, is_hex));
}

// Where servers may begin to read a path in different ways.
size_t first_oddity(std::string_view path) {
  const std::string lower = to_lower(path);
  size_t first = path.starts_with('/') ? path.size() : 0;
  for (const std::string_view odd :
       {"%2f", "%2e", "%5c", "%25", "%3b", ";", "\\", "#", "//", "/../", "/./"}) {
    first = std::min(first, lower.find(odd));
  }
  if (path.ends_with("/.") || path.ends_with("/..")) first = std::min(first, path.rfind('/'));
  return first;
}

}  // namespace

std::string literal_path(std::string_view path) {
  constexpr std::string_view kSpecial = "*{}<>?#\"'`";
  std::string literal;
  for (const char c : path) {
    const bool is_plain = c > ' ' && c < '\x7f' && kSpecial.find(c) == std::string_view::npos;
    literal += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return literal;
}

PathTree::Node& PathTree::Node::child(const std::string& name) {
  if (const auto any = children.find(kAny); any != children.end()) return any->second;
  if (name != kAny && (children.size() < kMaxNames || children.contains(name))) {
    return children[name];
  }
  Node merged;
  for (const auto& entry : children) merged.absorb(entry.second);
  children.clear();
  return children[std::string(kAny)] = std::move(merged);
}

void PathTree::Node::absorb(const Node& other) {
  ends_here = ends_here || other.ends_here;
  takes_all_below = takes_all_below || other.takes_all_below;
  for (const auto& [name, node] : other.children) child(name).absorb(node);
}

void PathTree::add(std::string_view path) {
  // Past this, a site's paths are too many to be told apart.
  constexpr size_t kMaxAdded = 4096;
  const size_t odd = is_plain_path(path) ? path.size() : first_oddity(path);
  const bool is_cut = odd < path.size();
  // No star can stand for such a segment, so the path is kept as it is for as long as there is
  // room.
  if (is_cut && path.find('*') == std::string_view::npos) {
    const std::string literal = literal_path(path);
    if (odd_paths_.size() < kMaxNames) odd_paths_.insert(literal);
    if (odd_paths_.contains(literal)) return;
  }
  if (is_cut) path = path.substr(0, odd == 0 ? 0 : path.rfind('/', odd));
  Node* node = &root_;
  for (size_t depth = 0; !path.empty() && !node->takes_all_below; ++depth) {
    const size_t end = std::min(path.find('/', 1), path.size());
    const std::string_view segment = path.substr(1, end - 1);
    path.remove_prefix(end);
    if (depth == kMaxDepth || (node->children.empty() && ++branches_ > kMaxAdded)) {
      node->takes_all_below = true;
    } else {
      node = &node->child(varies(segment) ? std::string(kAny) : literal_path(segment));
    }
  }
  (is_cut ? node->takes_all_below : node->ends_here) = true;
}

void PathTree::Node::list(const std::string& path, size_t depth,
                          std::vector<std::string>& out) const {
  if (takes_all_below || (depth == 0 && !children.empty())) return out.push_back(path + "/**");
  if (ends_here) out.push_back(path);
  for (const auto& [name, node] : children) {
    node.list(fmt::format("{}/{}", path, name), depth - 1, out);
  }
}

std::vector<std::string> PathTree::patterns(size_t most) const {
  std::vector<std::string> patterns;
  for (size_t depth = kMaxDepth + 1; depth-- > 0;) {
    patterns.clear();
    root_.list("", depth, patterns);
    if (patterns.size() <= most) break;
  }
  for (const std::string& odd : odd_paths_) {
    const auto covers = [&odd](std::string_view pattern) {
      return pattern.ends_with("/**") && odd.starts_with(pattern.substr(0, pattern.size() - 2));
    };
    if (std::ranges::none_of(patterns, covers)) patterns.push_back(odd);
  }
  return patterns;
}

}  // namespace exeat::policy
