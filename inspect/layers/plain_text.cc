#include "inspect/layers/plain_text.h"

#include "inspect/alphabet.h"
#include "inspect/digit_runs.h"
#include "inspect/layers/lookout.h"

namespace exeat::inspect {

bool scan_if_plain(const SearchTerms& terms, std::string_view text, Sightings& sightings) {
  // Every archive's signature has a byte that is not allowed here.
  Span run{0, text.size()};
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '+' || !is_usual_key_byte(c)) return false;
    if (!is_base64(c)) run.begin = at + 1;
    if (at + 1 - run.begin == kShortestBase64Run) return false;
  }
  Search search(terms);
  Lookout(search, /*is_noise=*/false)
      .scan(text, {&run, run.size() > 0 ? 1U : 0U}, Ending::kFinal, sightings);
  return true;
}

}  // namespace exeat::inspect
