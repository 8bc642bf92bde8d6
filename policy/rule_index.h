#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/ascii.h"
#include "policy/pattern.h"

namespace exeat::policy {

// Finds the few rules that could match a request, however many there are. Each visitor gets their
// positions, in no order.
class RuleIndex {
 public:
  void add(const Pattern& pattern, size_t position);

  // Those whose host matches.
  template <typename Visit>
  void on(const Host& host, const Visit& visit) const {
    for_each_group(host, [&](const Group& group) { visit_each(group.all, visit); });
  }

  // Of those, at least the ones whose path could match `path`, which is in normal form.
  template <typename Visit>
  void at(const Host& host, std::string_view path, const Visit& visit) const {
    for_each_group(host, [&](const Group& group) { group.at(path, visit); });
  }

  // As at(), for the rules with a host that covers all of `hosts`.
  template <typename Visit>
  void over(const HostPattern& hosts, std::string_view path, const Visit& visit) const {
    at(hosts.base(), path, visit);
    const auto own =
        hosts.is_wildcard() ? by_wildcard_.find(hosts.base().text()) : by_wildcard_.end();
    if (own != by_wildcard_.end()) own->second.at(path, visit);
  }

  // As on(), for the same rules as over().
  template <typename Visit>
  void over(const HostPattern& hosts, const Visit& visit) const {
    on(hosts.base(), visit);
    if (hosts.is_wildcard()) visit_each(by_wildcard_.at(hosts.base().text()).all, visit);
  }

 private:
  using Positions = std::vector<size_t>;

  // FNV-1a without letter case. A collision only adds a candidate.
  struct StemHash {
    uint64_t value = 0xcbf29ce484222325;
    void add(char c) { value = (value ^ static_cast<uint8_t>(to_lower(c))) * 0x100000001b3; }
  };

  // The rules with one host pattern.
  struct Group {
    // So few are quicker to try than to look up.
    static constexpr size_t kFew = 8;

    template <typename Visit>
    void at(std::string_view path, const Visit& visit) const {
      if (all.size() <= kFew) return visit_each(all, visit);
      StemHash hash;
      for (size_t size = 0; size <= std::min(path.size(), longest_stem); ++size) {
        if (size == 0 || size == path.size() || path[size] == '/') {
          const auto found = by_stem.find(hash.value);
          if (found != by_stem.end()) visit_each(found->second, visit);
        }
        if (size < path.size()) hash.add(path[size]);
      }
    }

    Positions all;
    std::unordered_map<uint64_t, Positions> by_stem;
    size_t longest_stem = 0;
  };

  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Groups = std::unordered_map<std::string, Group, NameHash, std::equal_to<>>;

  template <typename Visit>
  static void visit_each(const Positions& positions, const Visit& visit) {
    for (const size_t position : positions) visit(position);
  }

  template <typename Visit>
  void for_each_group(const Host& host, const Visit& visit) const {
    const auto visit_in = [&](const Groups& groups, std::string_view name) {
      if (const auto found = groups.find(name); found != groups.end()) visit(found->second);
    };
    std::string_view name = host.text();
    visit_in(by_host_, name);
    if (host.is_address() || by_wildcard_.empty()) return;
    while (!name.empty()) {
      take_until(name, '.');
      visit_in(by_wildcard_, name);
    }
  }

  Groups by_host_;
  // By what follows "*."; the rules for "*" are under the empty name.
  Groups by_wildcard_;
};

}  // namespace exeat::policy
