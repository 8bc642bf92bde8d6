#include "inspect/form.h"

#include <algorithm>

#include "base/ascii.h"
#include "inspect/alphabet.h"
#include "inspect/regex.h"

namespace exeat::inspect {
namespace {

constexpr std::array<Alphabet, Alphabet::kCount> make_alphabets() {
  struct Row {
    std::string_view name;
    std::string_view ranges;  // Pairs of a first and a last byte.
    std::string_view others;
  };
  constexpr std::string_view kBase62 = "09AZaz";
  constexpr std::array<Row, Alphabet::kCount> kRows{{
      {"digit", "09"},
      {"lower", "az"},
      {"hex", "09af"},
      {"caps", "09AZ"},
      {"base36", "09az"},
      {"base62", kBase62},
      {"name", kBase62, "_"},
      {"dashed", kBase62, "-"},
      {"url", kBase62, "_-"},
      {"dotted", kBase62, "_-."},
      {"base64", kBase62, "+/"},
      {"padded", kBase62, "+/="},
      {"userinfo", kBase62, "_-.~!$&*+=%^#?"},
      {"bech32", "0029AACHJNPZ"},
      // Between a setting's name and its value.
      {"glue", "", " \t\"'`:=>,\\"},
  }};
  std::array<Alphabet, Alphabet::kCount> alphabets{};
  for (size_t i = 0; i < kRows.size(); ++i) {
    const Row& row = kRows[i];
    alphabets[i] = {row.name, i};
    for (size_t at = 0; at < row.ranges.size(); at += 2) {
      for (char c = row.ranges[at]; c <= row.ranges[at + 1]; ++c) alphabets[i].members[c] = true;
    }
    for (const char c : row.others) alphabets[i].members[c] = true;
  }
  return alphabets;
}

constexpr auto kAlphabets = make_alphabets();

}  // namespace

const Alphabet* Alphabet::named(std::string_view name) {
  const auto* const found = std::ranges::find(kAlphabets, name, &Alphabet::name);
  return found == kAlphabets.end() ? nullptr : found;
}

std::string Alphabet::expression(bool negated) const {
  std::string text = negated ? "[^" : "[";
  for (size_t first = 0; first < members.size(); ++first) {
    if (!members[first]) continue;
    size_t last = first;
    while (members[last + 1]) ++last;
    text += fmt::format(R"(\x{:02X}-\x{:02X})", first, last);
    first = last;
  }
  return text + ']';
}

size_t Runs::end_of(const Alphabet& alphabet, size_t begin, size_t most) {
  const size_t limit = begin + std::min(most, text_.size() - begin);
  Span& known = latest_[alphabet.index];
  if (begin < known.begin || begin > known.end) known = {begin, begin};
  size_t end = known.end;
  while (end < limit && alphabet.has(text_[end])) ++end;
  known.end = end;
  return std::min(end, limit);
}

Result<Form> Form::parse(std::string_view text) {
  Form form;
  while (!text.empty()) {
    if (form.tail_ != nullptr) return fail("only a form's last field may be open; give it a range");
    Field field{std::string(take_until(text, '{'))};
    if (!text.empty()) EXEAT_TRY(form.read_run(take_until(text, '}'), field));
    form.fields_.push_back(std::move(field));
  }
  return form;
}

Result<> Form::read_run(std::string_view text, Field& field) {
  const std::string_view whole = text;
  field.is_secret = text.starts_with('*');
  if (field.is_secret) text.remove_prefix(1);
  field.alphabet = Alphabet::named(take_until(text, ':'));
  if (text.ends_with('+')) {
    tail_ = field.alphabet;
    text.remove_suffix(1);
  }
  const std::optional<uint64_t> least = parse_decimal(take_until(text, '-'));
  const std::optional<uint64_t> most = text.empty() ? least : parse_decimal(text);
  if (field.alphabet == nullptr || !least || most < least) {
    return fail("'{{{}}}' is no field; write it like {{hex:8}}, {{hex:8-16}} or {{hex:8+}}", whole);
  }
  field.least = *least;
  field.most = *most;
  return {};
}

std::optional<Form::Fit> Form::fit(Runs& runs, size_t begin) const {
  Fit fit{begin};
  for (const Field& field : fields_) {
    if (!field.literal.empty() && !runs.text().substr(fit.end).starts_with(field.literal)) {
      return std::nullopt;
    }
    const size_t from = fit.end + field.literal.size();
    fit.end = field.alphabet != nullptr ? runs.end_of(*field.alphabet, from, field.most) : from;
    if (fit.end - from < field.least) return std::nullopt;
    if (field.is_secret) fit.secret = {from, fit.end};
  }
  return fit;
}

const Alphabet* Form::head() const {
  if (fields_.empty() || !fields_[0].literal.empty() || fields_[0].least == 0) return nullptr;
  return fields_[0].alphabet;
}

size_t Form::leading_digits() const {
  const auto holds_only_digits = [](const Alphabet& alphabet) {
    for (char c = '\t'; c <= '~'; ++c) {
      if (alphabet.has(c) && !is_base64(c)) return false;
    }
    return true;
  };
  size_t count = 0;
  for (const Field& field : fields_) {
    if (!std::ranges::all_of(field.literal, is_base64)) break;
    count += field.literal.size();
    if (field.alphabet == nullptr || !holds_only_digits(*field.alphabet)) break;
    count += field.least;
  }
  return count;
}

size_t Form::longest() const {
  size_t longest = 0;
  for (const Field& field : fields_) longest += field.literal.size() + field.most;
  return longest;
}

std::string Form::expression() const {
  std::string text;
  for (const Field& field : fields_) {
    text += Regex::quote(field.literal);
    if (field.most == 0) continue;
    text += fmt::format("{}{{{},{}}}", field.alphabet->expression(), field.least, field.most);
  }
  return text;
}

}  // namespace exeat::inspect
