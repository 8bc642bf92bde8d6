#include "inspect/secret_set.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "inspect/alphabet.h"
#include "inspect/escapes.h"
#include "inspect/imprint.h"
#include "inspect/needle_index.h"
#include "inspect/secret_forms.h"

namespace exeat::inspect {
namespace {

// A match this close to the end of a window is reported again by the next, because the base64
// character after it, escaped or not, may not have come yet.
constexpr size_t kEdgeBytes = kMaxEscapeGrowth;

// Text is unescaped in stretches, each with a reach more on either side. They are short around a
// lone escape, and grow where there are many.
constexpr size_t kMinStretch = 64;
constexpr size_t kMaxStretch = 16384;
// Unescaping this many bytes costs about as much as confirming one candidate.
constexpr size_t kUnescapedPerCandidate = 32;

// One for each name, for good, so that a match can outlive the set that found it.
const Detector& detector_for(const NamedSecret& secret) {
  static std::mutex mutex;
  static std::map<std::string, Detector> detectors;
  const std::string name =
      std::string(secret.is_canary ? "canary:" : "secret:").append(secret.name);
  Detector detector{.name = name, .kind = Detector::Kind::kSecret, .on_request = Action::kBlock};
  if (secret.is_canary) {
    detector.consequence = Consequence::kRevoke;
  } else {
    detector.on_response = Action::kRedact;
  }
  const std::scoped_lock lock(mutex);
  return detectors.try_emplace(name, std::move(detector)).first->second;
}

}  // namespace

struct SecretSet::Contents {
  void find_escaped(const Window& window, Escaping escaping, bool lower_cased, Found& found) const;

  // `where` is a text or a window.
  void find_as_is(const auto& where, size_t fresh, bool lower_cased, Found& found) const {
    if (index) index->find(where, fresh, lower_cased, found);
    if (imprints) imprints->find(where, fresh, lower_cased, found);
  }
  void add(const Imprint& imprint, const Detector& detector) {
    if (imprint.traces.empty()) return;
    if (!imprints) imprints = std::make_unique<ImprintIndex>();
    imprints->add(imprint, detector);
    only_usual_bytes = only_usual_bytes && imprint.has_only_usual_bytes;
    looks_escaped = looks_escaped || imprint.looks_escaped;
  }

  std::optional<NeedleIndex> index;
  std::unique_ptr<ImprintIndex> imprints;
  size_t reach = 0;
  // Whether \n, %20 and their like can be passed over. It is one bit for the whole set: choosing
  // escapes byte by byte would let timing tell which bytes the secrets hold.
  bool only_usual_bytes = true;
  // The layers undo escapes within escapes, and so would undo a "%41" that a secret holds, too.
  bool looks_escaped = false;
};

SecretSet::SecretSet() = default;

SecretSet::SecretSet(std::span<const NamedSecret> secrets) {
  auto contents = std::make_shared<Contents>();
  std::vector<Needle> needles;
  for (const NamedSecret& secret : secrets) {
    if (secret.imprint != nullptr) {
      contents->add(*secret.imprint, detector_for(secret));
      continue;
    }
    const std::string_view value = secret.value->reveal();
    if (value.size() < kMinSecretBytes) continue;
    add_needles(value, detector_for(secret), needles);
    if (!std::ranges::all_of(value, is_usual_key_byte)) contents->only_usual_bytes = false;
    if (value.find_first_of("%\\") != std::string_view::npos) contents->looks_escaped = true;
  }
  drop_repeated_needles(needles);
  if (!needles.empty()) contents->index.emplace(std::move(needles));
  const size_t longest = std::max(contents->index ? contents->index->longest() : 0,
                                  contents->imprints ? contents->imprints->longest() : 0);
  if (longest == 0) return;
  const size_t growth = contents->looks_escaped ? kMaxEscapeGrowth : 1;
  contents->reach = std::min(((longest + 2) * growth) + kEdgeBytes, kMaxSecretSpan);
  contents_ = std::move(contents);
}

size_t SecretSet::reach() const { return contents_ ? contents_->reach : 0; }

bool SecretSet::has_unusual_bytes() const { return contents_ && !contents_->only_usual_bytes; }

void SecretSet::find(const Window& window, bool lower_cased, Found& found) const {
  if (!contents_ || window.text.size() < kMinSecretBytes) return;
  contents_->find_as_is(window, step_back(window.fresh, kEdgeBytes), lower_cased, found);
  if (!contents_->looks_escaped) return;
  contents_->find_escaped(window, Escaping::kPercent, lower_cased, found);
  contents_->find_escaped(window, Escaping::kJson, lower_cased, found);
}

void SecretSet::Contents::find_escaped(const Window& window, Escaping escaping, bool lower_cased,
                                       Found& found) const {
  size_t stretch = kMinStretch;
  size_t end = 0;
  Unescaped unescaped;
  size_t at = find_escape(window.text, step_back(window.fresh, reach), escaping);
  for (; at != std::string_view::npos; at = find_escape(window.text, at + stretch, escaping)) {
    const size_t begin = step_back(at, reach);
    stretch = begin < end ? std::clamp(4 * stretch, reach, kMaxStretch) : kMinStretch;
    end = at + stretch + reach;
    unescaped.assign(window.text.substr(begin, end - begin), escaping);
    Found inside;
    find_as_is(unescaped.text(), 0, lower_cased, inside);
    found.effort += inside.effort + (unescaped.text().size() / kUnescapedPerCandidate);
    for (const Match& match : inside.matches) {
      const Span span = unescaped.source_of(match.span).shifted(begin);
      if (span.end + kEdgeBytes > window.fresh) found.matches.push_back({match.detector, span});
    }
  }
}

}  // namespace exeat::inspect
