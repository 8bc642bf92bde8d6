#include "config/node.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/ascii.h"
#include "base/file.h"
#include "base/home.h"
#include "base/text.h"

namespace exeat::config {
namespace {

constexpr size_t kMaxListedNames = 12;

struct SizeUnit {
  std::string_view name;
  double bytes;
};

constexpr auto kSizeUnits = std::to_array<SizeUnit>({
    {"", 1},
    {"b", 1},
    {"kb", 1e3},
    {"mb", 1e6},
    {"gb", 1e9},
    {"tb", 1e12},
    {"k", 0x1p10},
    {"m", 0x1p20},
    {"g", 0x1p30},
    {"t", 0x1p40},
    {"ki", 0x1p10},
    {"mi", 0x1p20},
    {"gi", 0x1p30},
    {"ti", 0x1p40},
    {"kib", 0x1p10},
    {"mib", 0x1p20},
    {"gib", 0x1p30},
    {"tib", 0x1p40},
});

std::optional<double> parse_size(std::string_view text) {
  double number = 0;
  const auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  if (error != std::errc() || !is_digit(text.front())) return std::nullopt;
  const std::string unit = to_lower(trim(text.substr(stop - text.data())));
  const auto* const found = std::ranges::find(kSizeUnits, unit, &SizeUnit::name);
  if (found == kSizeUnits.end()) return std::nullopt;
  return number * found->bytes;
}

Error unknown_key(const Node& member, std::span<const std::string_view> known) {
  const std::string key = printable(member.key);
  if (member.kind == Node::Kind::kEmpty && key.find_first_of(" :") != std::string::npos) {
    return member.error(
        "unknown key '{}'; inside {{}}, put quotes around a value that has a "
        "comma, and a space after each key's colon",
        key);
  }
  return member.error("unknown key '{}'; {}", key, suggest(member.key, known));
}

}  // namespace

std::string suggest(std::string_view typed, std::span<const std::string_view> known) {
  const std::string_view nearest = nearest_spelling(typed, known);
  if (!nearest.empty()) return fmt::format("did you mean '{}'?", nearest);
  std::string list;
  for (const std::string_view name : known.first(std::min(known.size(), kMaxListedNames))) {
    list.append(list.empty() ? "" : ", ").append(name);
  }
  return fmt::format("use one of: {}{}", list, known.size() > kMaxListedNames ? ", ..." : "");
}

const Node* Node::find(std::string_view name) const {
  if (kind != Kind::kMap) return nullptr;
  const auto found = std::ranges::find(children, name, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

const Node& Node::part(std::string_view name) const {
  static const Node kAbsent;
  const Node* const member = find(name);
  return member != nullptr ? *member : kAbsent;
}

Result<const Node*> Node::require(std::string_view name) const {
  if (const Node* const member = find(name)) return member;
  return error("'{}' is missing under '{}'; add it", name, printable(key));
}

Result<> Node::check_keys(std::span<const std::string_view> known) const {
  const std::span<const Node> all = EXEAT_TRY(members());
  for (const Node& member : all) {
    if (std::ranges::count(known, member.key) == 0) return unknown_key(member, known);
  }
  return {};
}

Result<std::span<const Node>> Node::members() const {
  if (kind == Kind::kMap || kind == Kind::kEmpty) return std::span(children);
  const std::string place = key.empty() ? "in the file" : "under '" + printable(key) + "'";
  if (kind == Kind::kList) {
    return error("expected 'key: value' pairs {}, not a list; remove the dashes", place);
  }
  return error("expected 'key: value' pairs {}, not text; put a space after each colon", place);
}

std::span<const Node> Node::items() const {
  if (kind == Kind::kList || kind == Kind::kEmpty) return children;
  return {this, 1};
}

Result<std::string> Node::text() const {
  if (kind == Kind::kList || kind == Kind::kMap) {
    return error("'{}' takes one value, not a {}; if it is one value, put it in quotes",
                 printable(key), kind == Kind::kList ? "list" : "map");
  }
  if (trim(scalar).empty()) return error("'{}' has no value; give it one", printable(key));
  return std::string(trim(scalar));
}

Result<std::string> Node::path(std::string_view folder) const {
  const std::string name = EXEAT_TRY(text());
  if (printable(name) != name || name.starts_with("-----")) {
    return error("'{}' takes a file's name, not its contents; save them to a file", key);
  }
  if (!name.starts_with("~/")) return resolve_path(folder, name);
  const std::optional<std::string> home = environment_variable("HOME");
  if (!home) return error("'~' needs $HOME, which is not set; write the whole path");
  return *home + name.substr(1);
}

Result<size_t> Node::choice(Names words) const {
  const std::string word = EXEAT_TRY(text());
  const auto* const found = std::ranges::find(words, to_lower(word));
  if (found != words.end()) return static_cast<size_t>(found - words.begin());
  return error("'{}' cannot be '{}'; {}", key, printable(word), suggest(word, words));
}

Result<bool> Node::flag() const {
  const std::string word = to_lower(EXEAT_TRY(text()));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  // The value is not quoted: after `passphrase:` it may be the passphrase.
  return error("'{}' is a switch; write true or false", key);
}

Result<uint32_t> Node::number(uint32_t least, uint32_t most) const {
  const std::string digits = EXEAT_TRY(text());
  const std::optional<uint64_t> value = parse_decimal(digits);
  if (value && *value >= least && *value <= most) return static_cast<uint32_t>(*value);
  return error("'{}' cannot be '{}'; write a whole number from {} to {}, in digits only", key,
               printable(digits), least, most);
}

Result<uint64_t> Node::byte_size(uint64_t least, uint64_t most) const {
  const std::string spelled = EXEAT_TRY(text());
  const double bytes = parse_size(spelled).value_or(-1);
  if (bytes >= static_cast<double>(least) && bytes <= static_cast<double>(most)) {
    return static_cast<uint64_t>(bytes);
  }
  const auto in_units = [](uint64_t size) {
    const size_t step = size == 0 ? 1 : std::clamp<size_t>((std::bit_width(size) - 1) / 10, 1, 3);
    return fmt::format("{}{}iB", size >> (10 * step), " KMG"[step]);
  };
  return error("'{}' cannot be '{}'; write a size from {} to {}", key, printable(spelled),
               in_units(least), in_units(most));
}

Result<Duration> Node::duration() const {
  const std::string spelled = EXEAT_TRY(text());
  const Duration value = EXEAT_TRY(locate(parse_duration(spelled)));
  if (value == Duration::zero()) return error("'{}' cannot be zero; write one like 30s", key);
  return value;
}

}  // namespace exeat::config
