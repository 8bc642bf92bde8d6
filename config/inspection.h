#pragma once

#include <memory>
#include <span>
#include <vector>

#include "config/node.h"
#include "config/snapshot.h"
#include "inspect/choices.h"

namespace exeat::config {

// The keys `detectors` and `uninspectable` of a profile, a rule or a preset.
Result<inspect::Choices> read_choices(const Node& owner);
// The same, but null if it has neither.
Result<std::shared_ptr<const inspect::Choices>> read_rule_choices(const Node& owner);

// Fails unless each name under `detectors`, in the profile at `node` and in its rules, is known and
// suits its action.
Result<> check_choices(const Node& node, const Profile& profile,
                       std::span<const inspect::Pattern> patterns);

// Gives each rule that has choices its detectors. It comes after the last change to the rules.
void bind_detectors(Profile& profile);

Result<std::vector<Canary>> read_canaries(const Node& section, const Credentials& credentials);

}  // namespace exeat::config
