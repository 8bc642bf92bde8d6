#include "inspect/model/reassembly.h"

#include <algorithm>
#include <limits>

namespace exeat::inspect::model {
namespace {

// What setting up a scan costs, in candidates.
constexpr size_t kScanEffort = 8;

// Copies what it is given only once that differs from the original.
class Changes final : public ByteSink {
 public:
  explicit Changes(std::string_view original) : original_(original) {}

  void write(std::string_view bytes) override {
    if (bytes != original_.substr(written_, bytes.size())) {
      if (text.empty()) text = original_;
      text.replace(written_, bytes.size(), bytes);
    }
    written_ += bytes.size();
  }

  std::string text;

 private:
  std::string_view original_;
  size_t written_ = 0;
};

bool is_secret(const Finding& finding) { return finding.detector.starts_with("secret:"); }
bool is_redaction(const Finding& finding) { return finding.action == Action::kRedact; }

Finding* find_same(Findings& findings, const Finding& like) {
  const auto same = std::ranges::find_if(findings, [&like](const Finding& finding) {
    return finding.direction == like.direction && finding.part == like.part &&
           finding.action == like.action && finding.detector == like.detector;
  });
  return same == findings.end() ? nullptr : &*same;
}

void move_all(Findings& from, Findings& to) {
  for (Finding& finding : from) {
    if (Finding* const same = find_same(to, finding)) {
      same->count += std::min(finding.count, std::numeric_limits<uint32_t>::max() - same->count);
    } else {
      to.push_back(std::move(finding));
    }
  }
  from.clear();
}

}  // namespace

bool Reassembly::has_room_for(const Content& content) const {
  if (texts_.size() + content.deltas.size() <= kMaxOpenTexts) return true;
  std::vector<TextId> ids;
  ids.reserve(kMaxOpenTexts + 1);
  for (const Text& text : texts_) ids.push_back(text.id);
  for (const Delta& delta : content.deltas) {
    if (std::ranges::find(ids, delta.id) == ids.end()) ids.push_back(delta.id);
  }
  return ids.size() <= kMaxOpenTexts;
}

Verdict Reassembly::judge(const Event& event, const Content& content, bool can_mask,
                          std::string& masked) {
  Findings found;
  std::optional<StringMasker> masker;
  for (const Delta& delta : content.deltas) {
    Changes changes(delta.text);
    const Verdict verdict = feed(delta, changes);
    move_all(in_delta_, found);
    if (verdict != Verdict::kPass) {
      move_all(found, inspector_.findings());
      return verdict;
    }
    if (changes.text.empty() || !can_mask) continue;
    if (!masker) {
      masked = event.bytes;
      masker.emplace(event.data, std::span(masked).subspan(event.data_offset));
    }
    masker->mask(delta.ordinal, delta.text, changes.text);
  }
  if (found.empty()) return Verdict::kPass;

  discount(found, masker ? masked : event.bytes);
  const auto unmasked = can_mask ? found.end() : std::ranges::find_if(found, is_redaction);
  const bool blocks = unmasked != found.end();
  if (blocks) unmasked->action = Action::kBlock;
  move_all(found, inspector_.findings());
  return blocks ? Verdict::kBlock : Verdict::kPass;
}

Verdict Reassembly::feed(const Delta& delta, ByteSink& sink) {
  Verdict verdict = Verdict::kPass;
  if (!delta.text.empty()) {
    TextScanner& scanner = scanner_of(delta.id);
    const size_t before = scanner.effort();
    verdict = scanner.feed_message_end(delta.text, sink);
    effort_ += kScanEffort + scanner.effort() - before;
  }
  if (delta.ends_text) std::erase_if(texts_, [&](const Text& text) { return text.id == delta.id; });
  return verdict == Verdict::kPass ? stop_split_secret(delta.text) : verdict;
}

// Most of such a secret has left, so a mask on the rest would only hide that from the client.
Verdict Reassembly::stop_split_secret(std::string_view piece) {
  const auto is_masked_secret = [](const Finding& finding) {
    return is_secret(finding) && is_redaction(finding);
  };
  if (std::ranges::none_of(in_delta_, is_masked_secret)) return Verdict::kPass;
  Findings split = in_delta_;
  discount(split, piece);
  const auto secret = std::ranges::find_if(split, is_masked_secret);
  if (secret == split.end()) return Verdict::kPass;
  find_same(in_delta_, *secret)->action = Action::kBlock;
  return Verdict::kBlock;
}

// Takes from `findings` what a scan of `text` by itself finds.
void Reassembly::discount(Findings& findings, std::string_view text) {
  Findings alone;
  TextScanner scanner(reporting_to(alone), Direction::kResponse, role_);
  Changes ignored(text);
  scanner.feed(text, /*last=*/true, &ignored);
  effort_ += kScanEffort + scanner.effort();
  for (const Finding& finding : alone) {
    Finding* const same = find_same(findings, finding);
    if (same != nullptr) same->count -= std::min(same->count, finding.count);
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.count == 0; });
}

TextScanner& Reassembly::scanner_of(const TextId& id) {
  const auto known = std::ranges::find(texts_, id, &Text::id);
  if (known != texts_.end()) return *known->scanner;
  texts_.push_back(
      {id, std::make_unique<TextScanner>(reporting_to(in_delta_), Direction::kResponse, role_)});
  return *texts_.back().scanner;
}

void Reassembly::end_item(int64_t item) {
  std::erase_if(texts_, [item](const Text& text) { return text.id.item == item; });
}

Inspector Reassembly::reporting_to(Findings& findings) const {
  return {inspector_.detectors(), inspector_.secrets(), findings};
}

void Reassembly::switch_to(Inspector inspector) {
  inspector_ = inspector;
  for (const Text& text : texts_) text.scanner->switch_to(reporting_to(in_delta_));
}

size_t Reassembly::footprint() const {
  size_t total = 0;
  for (const Text& text : texts_) total += sizeof(TextScanner) + text.scanner->footprint();
  return total;
}

}  // namespace exeat::inspect::model
