#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/pinned.h"
#include "base/result.h"
#include "inspect/catalogue.h"
#include "inspect/choices.h"
#include "inspect/finding.h"
#include "inspect/match.h"

namespace exeat::inspect {

class PatternFinder;

// A pattern's match is found across a cut in a stream if it is no longer than this.
constexpr size_t kMaxPatternSpan = 1024;

// A profile's own RE2 pattern.
struct Pattern {
  std::string name;
  std::string expression;
  bool on_requests = true;
  bool on_responses = true;
  Action action = Action::kBlock;

  bool operator==(const Pattern&) const = default;
};

// Says what is wrong with one pattern, so that config can name its line.
Result<> check_pattern(const Pattern& pattern);

// What a profile says about inspection.
struct Settings {
  std::vector<Pattern> patterns;
  Choices choices;

  bool operator==(const Settings&) const = default;
};

// What is done unless a profile or a rule says otherwise.
Choice default_choice(Group group);

// The built-in detectors and a profile's patterns, each with its action. Immutable; any thread may
// scan.
class Detectors : Pinned {
  struct Parts {
    const Catalogue& catalogue;
    std::vector<Pattern> patterns;
    std::shared_ptr<const PatternFinder> pattern_finder;  // Null if there is no pattern.
    // The first that names a detector, or its group, decides.
    std::vector<Choices> layers;
  };

 public:
  // `catalogue` must outlive the result.
  static Result<std::shared_ptr<const Detectors>> compile(const Catalogue& catalogue,
                                                          const Settings& settings = {});
  explicit Detectors(Parts parts);
  ~Detectors();

  // The same under a rule's or a preset's choices. Nothing is compiled again.
  std::shared_ptr<const Detectors> with(const Choices& choices) const;
  // With all else off, so that no other finding comes before a canary's.
  std::shared_ptr<const Detectors> canaries_only() const;

  // With no direction it finds what a record must not hold: every credential and pattern, on or
  // off, and personal data if any is asked for. `tally` holds the stream's earlier matches.
  void find(const Window& window, std::optional<Direction> direction, const Tally& tally,
            Found& found) const;
  // How far a window must look back. Zero if there is nothing to find.
  size_t reach(Direction direction) const { return use(direction).reach; }
  // Whether something is masked, other than a secret in a response.
  bool redacts(Direction direction) const { return use(direction).redacts; }
  // Whether something that `find` reports is blocked or masked, so that bytes must wait for it.
  bool holds_back(Direction direction) const { return use(direction).holds_back; }
  // What to do about a match, a secret's too. Nothing if the detector does not apply.
  std::optional<Action> action(const Detector& detector, Direction direction) const;
  // Whether a match can hold a space.
  bool reads_spaces(Direction direction) const { return use(direction).reach > 0; }
  // The lowest code point outside ASCII that a match can hold.
  uint32_t first_code_point(Direction direction) const;
  // Whether even a quote or a line end must be unescaped for it, which makes JSON slower to scan.
  bool needs_every_escape(Direction direction) const { return use(direction).patterns; }
  Uninspectable uninspectable() const;

  // One for each entry of the catalogue, in order, and then one for each pattern.
  std::span<const Detector> all() const { return detectors_; }

 private:
  struct Use {
    void add(std::optional<Action> action, size_t look_back, bool Use::* finder);

    size_t reach = 0;
    bool redacts = false;
    bool holds_back = false;
    // Which finders have work.
    bool credentials = false;
    bool personal_data = false;
    bool injection_signs = false;
    bool patterns = false;
  };

  const Use& use(Direction direction) const {
    return direction == Direction::kRequest ? on_requests_ : on_responses_;
  }

  std::optional<Choice> chosen(std::string_view name, std::string_view group) const;
  void add(const CatalogueEntry& entry);
  void add(const Pattern& pattern);

  Parts parts_;
  std::vector<Detector> detectors_;
  Use on_requests_;
  Use on_responses_;
  bool hides_personal_data_ = false;
};

}  // namespace exeat::inspect
