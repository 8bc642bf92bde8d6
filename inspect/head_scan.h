#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "inspect/layers/search.h"

namespace exeat::inspect {

// The matches in one whole text of a head, through all its layers.
class HeadScan {
 public:
  // With no direction, every detector applies, and there is nothing to judge.
  HeadScan(const Inspector& inspector, std::string_view text, std::optional<Direction> direction,
           Part part, bool is_lower_cased = false);

  bool is_clean() const { return sightings_.empty() && !is_over_; }
  // Forgets the matches that may pass. One in an archive never may.
  void excuse(const std::function<bool(const Sighting&)>& may_pass);
  // Records the findings. Afterwards only what is to be masked is left.
  Verdict judge(const std::function<bool(Span)>& can_mask);
  void mask(std::span<char> text, Span within) const;
  void mask(std::string& text) const { mask(text, {0, text.size()}); }

 private:
  const Inspector& inspector_;
  std::optional<Direction> direction_;
  Part part_;
  Sightings sightings_;
  bool is_over_ = false;
};

}  // namespace exeat::inspect
