#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/presets.h"
#include "config/question.h"
#include "policy/path_tree.h"

namespace exeat::config {

// Turns the requests of one profile into a short list of rules that allows them all.
class Learner {
 public:
  struct Rule {
    std::string pattern;
    // Further keys, each as "key: value" in YAML.
    std::vector<std::string> options;
    // To its site, on these terms. Only the first rule for each has the count.
    uint64_t requests = 0;
  };

  struct PresetUse {
    const Preset* preset;
    // As a rule's.
    std::vector<std::string> options;
    uint64_t requests = 0;
  };

  struct Proposal {
    std::vector<PresetUse> presets;
    std::vector<Rule> rules;
  };

  // `current` is the profile as it is now. A rule that is learned has the options of the one that
  // allows its requests today, and is never wider than that.
  Learner(std::shared_ptr<const Profile> current, const Credentials& configured,
          std::span<const Preset> presets);

  // `allowed_by` may be null, and must outlive this. `credential` went with the request.
  void add(const Question& request, const policy::Rule* allowed_by, std::string_view credential);
  Proposal propose() const;

 private:
  struct Paths {
    policy::PathTree tree;
    uint64_t requests = 0;
  };

  // The requests to one site that leave on the same terms.
  struct Group {
    // By method, but that HEAD counts as GET.
    std::map<std::string, Paths> paths;
    Host host;
    bool has_head = false;
    uint64_t requests = 0;
    // Those that allow every one of them.
    std::vector<size_t> fitting_presets;
  };
  struct Key {
    std::string site;
    const policy::Rule* rule;
    std::string credential;

    auto operator<=>(const Key&) const = default;
  };

  bool must_stay(const policy::Rule& rule) const;
  void add_preset(const Key& key, const Group& group, std::vector<PresetUse>& uses) const;
  void add_rules(const Key& key, const Group& group, std::vector<Rule>& rules) const;
  std::vector<std::string> options_of(const Key& key) const;

  std::shared_ptr<const Profile> current_;
  const Credentials& configured_;
  std::vector<std::pair<const Preset*, policy::RuleSet>> presets_;
  std::map<Key, Group> groups_;
};

// In double quotes unless YAML would read it as it is.
std::string yaml_text(std::string_view text);

}  // namespace exeat::config
