#include "inspect/detectors.h"

#include <algorithm>

#include "base/text.h"
#include "inspect/pattern_finder.h"
#include "inspect/prose_finder.h"
#include "inspect/shape_finder.h"

namespace exeat::inspect {
namespace {

std::optional<Action> action_of(Choice choice) {
  switch (choice) {
    case Choice::kBlock: return Action::kBlock;
    case Choice::kRedact: return Action::kRedact;
    case Choice::kLog:
    case Choice::kMark: return Action::kLog;
    case Choice::kOff: break;
  }
  return std::nullopt;
}

std::optional<Choice> choice_in(const Choices& layer, std::string_view name,
                                std::string_view group) {
  auto found = layer.actions.find(name);
  if (found == layer.actions.end()) found = layer.actions.find(group);
  if (found == layer.actions.end()) return std::nullopt;
  return found->second;
}

size_t prose_reach(const CatalogueEntry& entry) {
  size_t reach = 0;
  for (const Shape& shape : entry.shapes) reach = std::max(reach, ProseFinder::reach_of(shape));
  return reach;
}

}  // namespace

Result<> check_pattern(const Pattern& pattern) {
  if (pattern.name.empty()) return fail("a pattern has no name; give it one for the audit log");
  const std::string name = printable(pattern.name);
  if (pattern.name.starts_with(kSecretPrefix)) {
    return fail("pattern '{}': names that start with 'secret:' are for secrets; rename it", name);
  }
  const Regex expression(pattern.expression);
  if (!expression.error().empty()) {
    return fail(
        "pattern '{}' is not valid ({}); use RE2 syntax, which has no look-around and no "
        "back-references",
        name, printable(expression.error()));
  }
  if (expression.matches_all_of("")) {
    return fail("pattern '{}' matches the empty text; make it need at least one character", name);
  }
  return {};
}

Choice default_choice(Group group) {
  if (holds_credentials(group)) return Choice::kBlock;
  return group == Group::kInjection ? Choice::kLog : Choice::kOff;
}

Result<std::shared_ptr<const Detectors>> Detectors::compile(const Catalogue& catalogue,
                                                            const Settings& settings) {
  for (const Pattern& pattern : settings.patterns) EXEAT_TRY(check_pattern(pattern));
  Parts parts{catalogue, settings.patterns, nullptr, {settings.choices}};
  if (!parts.patterns.empty()) {
    parts.pattern_finder = std::make_shared<PatternFinder>(parts.patterns, catalogue.engine());
  }
  return std::make_shared<const Detectors>(std::move(parts));
}

Detectors::Detectors(Parts parts) : parts_(std::move(parts)) {
  detectors_.reserve(parts_.catalogue.entries().size() + parts_.patterns.size());
  for (const CatalogueEntry& entry : parts_.catalogue.entries()) add(entry);
  for (const Pattern& pattern : parts_.patterns) add(pattern);
  for (const Choices& layer : parts_.layers) {
    for (const auto& [name, choice] : layer.actions) {
      const bool is_secret = name == kSecretsGroup || name.starts_with(kSecretPrefix);
      if (is_secret && chosen(name, kSecretsGroup) == Choice::kRedact) on_requests_.redacts = true;
    }
  }
}

Detectors::~Detectors() = default;

std::shared_ptr<const Detectors> Detectors::with(const Choices& choices) const {
  Parts parts = parts_;
  parts.layers.insert(choices.is_default ? parts.layers.end() : parts.layers.begin(), choices);
  return std::make_shared<const Detectors>(std::move(parts));
}

std::shared_ptr<const Detectors> Detectors::canaries_only() const {
  Choices nothing{.actions = {{std::string(kSecretsGroup), Choice::kOff}}};
  for (const std::string_view group : kGroupNames) nothing.actions.emplace(group, Choice::kOff);
  return std::make_shared<const Detectors>(Parts{parts_.catalogue, {}, nullptr, {nothing}});
}

std::optional<Choice> Detectors::chosen(std::string_view name, std::string_view group) const {
  for (const Choices& layer : parts_.layers) {
    if (const std::optional<Choice> choice = choice_in(layer, name, group)) return choice;
  }
  return std::nullopt;
}

void Detectors::add(const CatalogueEntry& entry) {
  const std::string_view group = name_of(entry.group);
  const Choice choice = chosen(entry.name, group).value_or(default_choice(entry.group));
  const std::optional<Action> action = action_of(choice);
  Detector& detector = detectors_.emplace_back(Detector{.name = entry.name});
  if (entry.group == Group::kInjection) {
    detector.on_response = action;
    if (choice == Choice::kMark) detector.consequence = Consequence::kMarkUntrusted;
    return on_responses_.add(action, prose_reach(entry), &Use::injection_signs);
  }
  detector.on_request = action;
  if (holds_credentials(entry.group)) {
    detector.kind = Detector::Kind::kShape;
    detector.issuers = entry.issuers;
    return on_requests_.add(action, ShapeFinder::kReach, &Use::credentials);
  }
  on_requests_.add(action, prose_reach(entry), &Use::personal_data);
  // A rule that lets it go to one host does not let it into the log.
  for (const Choices& layer : parts_.layers) {
    const Choice asked = choice_in(layer, entry.name, group).value_or(Choice::kOff);
    hides_personal_data_ = hides_personal_data_ || asked != Choice::kOff;
  }
}

void Detectors::add(const Pattern& pattern) {
  const std::optional<Choice> choice = chosen(pattern.name, {});
  const std::optional<Action> action = choice ? action_of(*choice) : pattern.action;
  Detector& detector = detectors_.emplace_back(Detector{.name = pattern.name});
  if (pattern.on_requests) detector.on_request = action;
  if (pattern.on_responses) detector.on_response = action;
  on_requests_.add(detector.on_request, PatternFinder::kReach, &Use::patterns);
  on_responses_.add(detector.on_response, PatternFinder::kReach, &Use::patterns);
}

void Detectors::Use::add(std::optional<Action> action, size_t look_back, bool Use::* finder) {
  if (!action) return;
  this->*finder = true;
  reach = std::max(reach, look_back);
  redacts = redacts || action == Action::kRedact;
  holds_back = holds_back || action != Action::kLog;
}

void Detectors::find(const Window& window, std::optional<Direction> direction, const Tally& tally,
                     Found& found) const {
  const Use for_records{.credentials = true,
                        .personal_data = hides_personal_data_,
                        .patterns = parts_.pattern_finder != nullptr};
  const Use& work = direction ? use(*direction) : for_records;
  const Catalogue& catalogue = parts_.catalogue;
  if (work.credentials) catalogue.credentials().find(window, all(), !direction, found);
  if (work.personal_data) catalogue.personal_data().find(window, all(), direction, found);
  if (work.injection_signs) catalogue.injection_signs().find(window, all(), direction, found);
  if (work.patterns) {
    parts_.pattern_finder->find(window, all().last(parts_.patterns.size()), direction, tally,
                                found);
  }
}

std::optional<Action> Detectors::action(const Detector& detector, Direction direction) const {
  if (detector.kind != Detector::Kind::kSecret) return detector.action(direction);
  const bool is_request = direction == Direction::kRequest;
  // A canary must reach the sandbox as it is, to be bait.
  if (detector.consequence == Consequence::kRevoke) return detector.action(direction);
  if (!is_request) return Action::kRedact;
  return action_of(chosen(detector.name, kSecretsGroup).value_or(Choice::kBlock));
}

uint32_t Detectors::first_code_point(Direction direction) const {
  // The signs of injection are in English, in Japanese and in tags.
  constexpr uint32_t kFirstJapanese = 0x3000;
  if (use(direction).patterns) return kFirstBeyondAscii;
  return use(direction).injection_signs ? kFirstJapanese : kNoCodePoint;
}

Uninspectable Detectors::uninspectable() const {
  for (const Choices& layer : parts_.layers) {
    if (layer.uninspectable) return *layer.uninspectable;
  }
  return Uninspectable::kBlock;
}

}  // namespace exeat::inspect
