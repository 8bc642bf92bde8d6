#include "inspect/secret_forms.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/encoding.h"
#include "inspect/alphabet.h"

namespace exeat::inspect {
namespace {

Secret mapped(std::string_view bytes, char (*change)(char)) {
  Secret result(bytes);
  std::ranges::transform(bytes, result.reveal_for_writing().begin(), change);
  return result;
}

char lower_case(char c) { return to_lower(c); }
char upper_case(char c) { return is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c; }
char plus_for_space(char c) { return c == ' ' ? '+' : c; }

char url_safe(char c) {
  if (c == '+') return '-';
  return c == '/' ? '_' : c;
}

// Many servers read a header as Latin-1, and echo it as UTF-8.
Secret latin1_to_utf8(std::string_view bytes) {
  Secret result = Secret::zeroed(2 * bytes.size());
  const std::span<char> out = result.reveal_for_writing();
  size_t size = 0;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80) out[size++] = static_cast<char>(0xC0 | (byte >> 6));
    out[size++] = static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  result.truncate(size);
  return result;
}

// `lead` bytes of the first base64 group belong to whatever stands before the secret.
void add_base64(std::string_view piece, size_t lead, const Detector& detector,
                std::vector<Needle>& needles) {
  const Secret encoded = to_base64(Secret::join({std::string_view("..", lead), piece}));
  const size_t bits = (lead + piece.size()) * 8;
  const std::string_view certain = Span{((lead * 8) + 5) / 6, bits / 6}.of(encoded.reveal());
  needles.push_back({Secret(certain), &detector, lead > 0, bits % 6 != 0});
  needles.push_back({mapped(certain, url_safe), &detector, lead > 0, bits % 6 != 0});
}

void add_piece(std::string_view piece, const Detector& detector, std::vector<Needle>& needles) {
  const auto add = [&](Secret bytes) { needles.push_back({std::move(bytes), &detector}); };
  add(Secret(piece));
  add(mapped(piece, plus_for_space));
  add(latin1_to_utf8(piece));
  Secret hex = Secret::take(to_hex(piece));
  add(mapped(hex.reveal(), upper_case));
  add(std::move(hex));
  for (size_t lead = 0; lead < 3; ++lead) add_base64(piece, lead, detector, needles);
  add(mapped(piece, lower_case));
  needles.back().lower_cased = true;
}

}  // namespace

void add_needles(std::string_view secret, const Detector& detector, std::vector<Needle>& needles) {
  // Pieces do not overlap: knowing one must not leave only a byte of the next to guess.
  for (size_t left = (secret.size() + kMaxPieceBytes - 1) / kMaxPieceBytes; left > 0; --left) {
    const size_t size = secret.size() / left;
    add_piece(secret.substr(0, size), detector, needles);
    secret.remove_prefix(size);
  }
}

void drop_repeated_needles(std::vector<Needle>& needles) {
  std::ranges::stable_sort(needles, {}, [](const Needle& needle) {
    return std::pair(needle.bytes.reveal(), needle.lower_cased);
  });
  const auto repeats =
      std::ranges::unique(needles, {}, [](const Needle& needle) { return needle.bytes.reveal(); });
  needles.erase(repeats.begin(), repeats.end());
}

void add_match(Span span, const Needle& needle, std::string_view text,
               std::vector<Match>& matches) {
  if (needle.shares_before && span.begin > 0 && is_base64(text[span.begin - 1])) --span.begin;
  if (needle.shares_after && span.end < text.size() && is_base64(text[span.end])) ++span.end;
  // A secret that repeats itself can match at every byte. Joining keeps the list short.
  if (!matches.empty() && matches.back().detector == needle.detector) {
    Span& last = matches.back().span;
    if (span.begin < last.end && last.begin < span.end) {
      last = {std::min(last.begin, span.begin), std::max(last.end, span.end)};
      return;
    }
  }
  matches.push_back({needle.detector, span});
}

}  // namespace exeat::inspect
