#include "policy/rule_index.h"

#include <algorithm>

namespace exeat::policy {

void RuleIndex::add(const Pattern& pattern, size_t position) {
  const HostPattern& host = pattern.site.host;
  Group& group = (host.is_wildcard() ? by_wildcard_ : by_host_)[host.base().text()];
  const std::string_view stem = pattern.path.stem();
  StemHash hash;
  for (const char c : stem) hash.add(c);
  group.all.push_back(position);
  group.by_stem[hash.value].push_back(position);
  group.longest_stem = std::max(group.longest_stem, stem.size());
}

}  // namespace exeat::policy
