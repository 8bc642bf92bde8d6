#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/pinned.h"
#include "base/result.h"
#include "inspect/finding.h"
#include "inspect/match.h"

namespace exeat::inspect {

class PatternFinder;
class ShapeFinder;

// A pattern's match is found across a cut in a stream if it is no longer than this.
constexpr size_t kMaxPatternSpan = 1024;

// What finds candidates. RE2 always confirms them, so both give the same results.
enum class Engine : uint8_t {
  kFastest,  // Vectorscan wherever it can be used.
  kRe2,
};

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

// The built-in token shapes and a profile's patterns, compiled. Immutable; any thread may scan.
class Detectors : Pinned {
  struct Checked {};

 public:
  static Result<std::shared_ptr<const Detectors>> compile(const std::vector<Pattern>& patterns,
                                                          Engine engine = Engine::kFastest);
  Detectors(Checked proof, const std::vector<Pattern>& patterns, Engine engine);
  ~Detectors();

  // With no direction, every detector applies. `tally` holds the stream's earlier matches.
  void find(const Window& window, std::optional<Direction> direction, const Tally& tally,
            Found& found) const;
  // How far a window must look back. Zero if there is nothing to find.
  size_t reach(Direction direction) const;
  // Whether something that `find` reports is masked.
  bool redacts(Direction direction) const { return use(direction).redacts; }
  // What to do about a match, a secret's too. Nothing if the detector does not apply.
  std::optional<Action> action(const Detector& detector, Direction direction) const;
  // Whether a match can hold a space or a character outside ASCII.
  bool reads_prose(Direction direction) const { return use(direction).patterns; }
  // Whether even a quote or a line end must be unescaped for it, which makes JSON slower to scan.
  bool needs_every_escape(Direction direction) const { return use(direction).patterns; }
  Uninspectable uninspectable() const { return uninspectable_; }

 private:
  struct Use {
    void add(Action action) {
      patterns = true;
      redacts = redacts || action == Action::kRedact;
    }

    bool patterns = false;
    bool redacts = false;
  };

  const Use& use(Direction direction) const {
    return direction == Direction::kRequest ? on_requests_ : on_responses_;
  }

  const ShapeFinder& shapes_;
  std::unique_ptr<const PatternFinder> patterns_;
  Use on_requests_;
  Use on_responses_;
  Uninspectable uninspectable_ = Uninspectable::kBlock;
};

}  // namespace exeat::inspect
