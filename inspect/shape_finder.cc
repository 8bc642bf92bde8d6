#include "inspect/shape_finder.h"

#include <algorithm>
#include <string>

#include "base/ascii.h"
#include "inspect/alphabet.h"

namespace exeat::inspect {
namespace {

constexpr size_t kShortestToken = 20;
// Encoded data does not spell a prefix of this length by chance.
constexpr size_t kDistinctPrefixBytes = 7;
// The index is asked about this much at a time, which bounds the list of candidates.
constexpr size_t kStretchBytes = 16384;
// A shape's `pattern` needs at least so many bytes, and its `rest` has ended once so many follow.
constexpr size_t kShortestPattern = 40;
constexpr size_t kSettlingBytes = 512;
// Measuring this many bytes of a token costs about as much as confirming one candidate.
constexpr size_t kBytesPerCandidate = 32;

}  // namespace

// The work on one window.
class ShapeFinder::Search {
 public:
  Search(const Window& window, Found& found)
      : window_(window), text_(window.text), found_(found), runs_(text_), examples_(text_) {}

  // Reports the token at `begin`, if there is one, and says where it ends. Else zero.
  size_t consider(const Prefix& prefix, const Detector& detector, size_t begin) {
    const std::optional<Form::Fit> fit =
        prefix.expressions == nullptr ? prefix.shape->form.fit(runs_, begin + prefix.text.size())
                                      : fit_pattern(prefix, detector, begin);
    return fit ? judge(prefix, detector, begin, *fit) : 0;
  }

 private:
  struct Extent {
    size_t end;
    bool may_grow;
  };

  size_t judge(const Prefix& prefix, const Detector& detector, size_t begin, const Form::Fit& fit) {
    const Shape& shape = *prefix.shape;
    const Span least{begin, fit.end};
    const Span secret = fit.secret.value_or(least);
    const bool is_proven = shape.checksum != nullptr && shape.checksum(text_, least);
    if (!is_proven && is_excused(prefix, least, secret)) return 0;
    if (is_proven || fit.secret) return report(detector, secret, false);

    const Extent extent = extend(prefix, least);
    if (extent.end - begin > kMaxTokenBytes) return report(detector, {begin, extent.end}, true);
    // What is known so far is enough to block or to count. Only a mask must wait for the end.
    const bool waits = extent.may_grow && await(detector, begin);
    report(detector, waits ? least : Span{begin, extent.end}, false);
    return extent.end;
  }

  size_t report(const Detector& detector, Span span, bool runs_on) {
    found_.matches.push_back({&detector, span, runs_on});
    return span.end;
  }

  bool await(const Detector& detector, size_t begin) {
    if (window_.ending == Ending::kFinal || detector.on_request != Action::kRedact) return false;
    found_.undecided = std::min(found_.undecided, begin);
    return true;
  }

  std::optional<Form::Fit> fit_pattern(const Prefix& prefix, const Detector& detector,
                                       size_t begin) {
    const size_t from = begin + prefix.text.size();
    std::string_view judged = text_.substr(0, begin + kJudgedBytes);
    // It stops at the next candidate, so that RE2 reads no byte twice.
    judged = judged.substr(0, judged.find(prefix.text, from));
    const std::optional<size_t> end = judged.size() - from >= kShortestPattern
                                          ? prefix.expressions->pattern.end_of_match(judged, from)
                                          : std::nullopt;
    if (end) return Form::Fit{*end};
    if (judged.size() == text_.size()) await(detector, begin);
    return std::nullopt;
  }

  bool is_excused(const Prefix& prefix, Span least, Span secret) {
    const Shape& shape = *prefix.shape;
    // The next byte decides. Until then the token is held back, as any run of token bytes is.
    const bool is_early =
        shape.after != nullptr && least.end == text_.size() && window_.ending == Ending::kOpen;
    const auto starts_secret = [&](const std::string& known) {
      return secret.of(text_).starts_with(known);
    };
    return is_early || is_touched_after(window_, least.end, shape.after) ||
           is_touched_before(window_, least.begin, shape.before) ||
           (shape.check != nullptr && !shape.check(text_, secret)) || examples_.has_mark(least) ||
           (prefix.text.size() < kDistinctPrefixBytes && is_inside_base64(text_, least.begin) &&
            !fills_field(least)) ||
           std::ranges::any_of(shape.exceptions, starts_secret);
  }

  // The field before a token may be base64, and the tag and length between them letters. Unlike
  // more base64, the token's own field then ends in the next tag and length, or in nothing.
  bool fills_field(Span least) const {
    if (!window_.is_protobuf) return false;
    const size_t end = end_of_field(text_, least.begin).value_or(0);
    if (end < least.end || end > text_.size() || !is_alnum(text_[least.begin - 1])) return false;
    const std::string_view next = text_.substr(end, kShortestToken);
    return std::ranges::all_of(Span{least.end, end}.of(text_), is_base64) &&
           (!std::ranges::all_of(next, is_base64) ||
            (next.empty() && window_.ending == Ending::kFinal));
  }

  Extent extend(const Prefix& prefix, Span least) {
    if (prefix.expressions != nullptr) {
      const size_t end =
          prefix.expressions->rest.end_of_match(text_, least.end).value_or(least.end);
      found_.effort += (end - least.end) / kBytesPerCandidate;
      return {end, end + kSettlingBytes > text_.size()};
    }
    const Alphabet* const tail = prefix.shape->form.tail();
    if (tail == nullptr) return {least.end, false};
    const size_t run = runs_.end_of(*tail, least.end, text_.size());
    size_t end = window_.is_protobuf ? within_field(least, run) : run;
    if (end > least.end && text_[end - 1] == '.') --end;  // It ends the sentence.
    return {end, run == text_.size()};
  }

  // The next field's tag and length may read as more of a token. Text can look like a field by
  // chance, so no more than those two bytes are ever left out.
  size_t within_field(Span least, size_t run) const {
    const size_t end = end_of_field(text_, least.begin).value_or(run);
    return end >= least.end && end < run && run - end <= 2 ? end : run;
  }

  const Window& window_;
  std::string_view text_;
  Found& found_;
  Runs runs_;
  Examples examples_;
};

// Over bytes, so that they can run over text that is not UTF-8.
ShapeFinder::Expressions::Expressions(const Shape& shape)
    : pattern(shape.pattern, Regex::Over::kBytes), rest(shape.rest, Regex::Over::kBytes) {}

ShapeFinder::ShapeFinder(const Catalogue& catalogue) {
  std::vector<PrefixIndex::Literal> literals;
  for (size_t i = 0; i < catalogue.entries().size(); ++i) {
    const CatalogueEntry& entry = catalogue.entries()[i];
    if (!holds_credentials(entry.group)) continue;
    for (const Shape& shape : entry.shapes) add(shape, i, literals);
  }
  index_.emplace(literals, catalogue.engine());
}

void ShapeFinder::add(const Shape& shape, size_t entry,
                      std::vector<PrefixIndex::Literal>& literals) {
  const Expressions* const expressions =
      shape.pattern.empty() ? nullptr : &expressions_.emplace_back(shape);
  for (const std::string& prefix : shape.prefixes) {
    const auto add_literal = [&](std::string text) {
      prefixes_.push_back({prefix, text.size(), &shape, entry, expressions});
      const size_t digits = step_back(prefix.size() + shape.form.leading_digits(), text.size());
      literals.push_back({std::move(text), shape.any_case, digits});
    };
    if (prefix.size() >= PrefixIndex::kShortest) {
      add_literal(prefix);
      continue;
    }
    // One short literal slows Vectorscan down more than sixty longer ones do.
    for (char next = '!'; next <= '~'; ++next) {
      if (shape.form.head()->has(next)) add_literal(prefix + next);
    }
  }
}

void ShapeFinder::find(const Window& window, std::span<const Detector> detectors, bool all,
                       Found& found) const {
  if (window.text.size() < kShortestToken && window.ending == Ending::kFinal) return;
  Search search(window, found);
  std::vector<Candidate> hits;
  // For each literal, where its latest token ends. One inside that adds nothing.
  std::vector<size_t> covered;
  size_t first = step_back(window.fresh, kJudgedBytes);
  for (; first < window.text.size(); first += kStretchBytes) {
    index_->find(window, {first, std::min(first + kStretchBytes, window.text.size())}, hits);
    found.effort += hits.size();
    for (const Candidate& hit : hits) {
      const Prefix& prefix = prefixes_[hit.id];
      const Detector& detector = detectors[prefix.entry];
      const size_t begin = hit.end - prefix.literal_size;
      const bool is_known = !covered.empty() && begin < covered[hit.id];
      if (is_known || (!all && !detector.on_request)) continue;
      const size_t end = search.consider(prefix, detector, begin);
      if (end == 0) continue;
      covered.resize(prefixes_.size());
      covered[hit.id] = end;
    }
  }
}

}  // namespace exeat::inspect
