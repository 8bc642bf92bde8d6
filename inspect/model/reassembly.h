#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/pinned.h"
#include "inspect/model/event_reader.h"
#include "inspect/model/json_text.h"
#include "inspect/text_scanner.h"

namespace exeat::inspect::model {

constexpr size_t kMaxOpenTexts = 512;

// Judges the texts of one stream as its client will put them together. Each event goes on to a
// scanner of the raw bytes, so what that will find is not recorded here.
class Reassembly : Pinned {
 public:
  // `role` is that of the scanner of the raw bytes.
  Reassembly(Inspector inspector, TextScanner::Role role) : inspector_(inspector), role_(role) {}

  // Whether judge() would stay within kMaxOpenTexts.
  bool has_room_for(const Content& content) const;
  // Fills `masked` with the event's bytes if any is to change. Unless `can_mask`, which is only for
  // a stream's first event, that is left to the next scanner, and what it would miss blocks.
  Verdict judge(const Event& event, const Content& content, bool can_mask, std::string& masked);
  void end_item(int64_t item);

  void switch_to(Inspector inspector);
  const Inspector& inspector() const { return inspector_; }
  size_t effort() const { return effort_; }
  size_t footprint() const;

 private:
  struct Text {
    TextId id;
    std::unique_ptr<TextScanner> scanner;
  };

  Verdict feed(const Delta& delta, ByteSink& sink);
  Verdict stop_split_secret(std::string_view piece);
  void discount(Findings& findings, std::string_view text);
  TextScanner& scanner_of(const TextId& id);
  Inspector reporting_to(Findings& findings) const;

  Inspector inspector_;
  TextScanner::Role role_;
  Findings in_delta_;  // The texts' scanners report here.
  std::vector<Text> texts_;
  size_t effort_ = 0;
};

}  // namespace exeat::inspect::model
