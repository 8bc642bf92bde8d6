#include "config/catalogue.h"

#include <fmt/format.h>

#include <algorithm>

#include "config/yaml.h"

namespace exeat::config {
namespace {

using inspect::CatalogueEntry;
using inspect::Group;
using inspect::Shape;
using Texts = std::vector<std::string>;

constexpr uint32_t kMaxLongest = 1024;
constexpr uint32_t kMaxDistinct = 100;

// A file's `parts` stand in its expressions as <name>. A part may use those above it.
std::string expand(std::string text, const Node& parts) {
  for (size_t i = parts.children.size(); i-- > 0;) {
    const Node& part = parts.children[i];
    const std::string name = '<' + part.key + '>';
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos; at += part.scalar.size()) {
      text.replace(at, name.size(), part.scalar);
    }
  }
  return text;
}

Texts texts_of(const Node& list, const Node& parts = {}) {
  Texts texts;
  for (const Node& item : list.items()) texts.push_back(expand(item.scalar, parts));
  return texts;
}

std::string joined(const Texts& texts, std::string_view separator) {
  return fmt::format("{}", fmt::join(texts, separator));
}

// Null if `node` lacks the key.
template <typename Pointer>
Result<Pointer> read_named(const Node& node, std::string_view key,
                           Pointer (*find)(std::string_view)) {
  const Node* const name = node.find(key);
  const Pointer found = name != nullptr ? find(name->scalar) : nullptr;
  if (name != nullptr && found == nullptr) {
    return name->error("'{}' cannot be '{}'; docs/detectors.md lists the names", key, name->scalar);
  }
  return found;
}

Result<> read_conditions(const Node& node, Shape& shape) {
  shape.before = EXEAT_TRY(read_named(node, "before", inspect::Alphabet::named));
  shape.after = EXEAT_TRY(read_named(node, "after", inspect::Alphabet::named));
  shape.check = EXEAT_TRY(read_named(node, "check", inspect::find_check));
  shape.checksum = EXEAT_TRY(read_named(node, "checksum", inspect::find_check));
  shape.check_name = node.part(shape.checksum != nullptr ? "checksum" : "check").scalar;
  shape.exceptions = texts_of(node.part("except"));
  if (const Node* const any = node.find("any_case")) shape.any_case = EXEAT_TRY(any->flag());
  if (const Node* const longest = node.find("longest")) {
    shape.longest = EXEAT_TRY(longest->number(1, kMaxLongest));
  }
  if (const Node* const distinct = node.find("distinct")) {
    shape.distinct = EXEAT_TRY(distinct->number(1, kMaxDistinct));
  }
  return {};
}

Result<Shape> read_shape(const Node& node, const Node& parts, Group group) {
  EXEAT_TRY(node.check_keys({"about", "issuers", "prefixes", "any_case", "form", "pattern", "rest",
                             "anchors", "longest", "distinct", "before", "after", "check",
                             "checksum", "except", "samples"}));
  const std::string& form = node.part("form").scalar;
  Shape shape;
  shape.prefixes = texts_of(node.part("prefixes"));
  shape.form = EXEAT_TRY(node.locate(inspect::Form::parse(form)));
  shape.pattern = joined(texts_of(node.part("pattern"), parts), "|");
  shape.rest = expand(node.part("rest").scalar, parts);
  shape.anchors = texts_of(node.part("anchors"), parts);
  EXEAT_TRY(read_conditions(node, shape));
  shape.samples = texts_of(node.part("samples"));
  if (shape.samples.empty() && !form.empty()) {
    for (const std::string& prefix : shape.prefixes) shape.samples.push_back(prefix + form);
  }
  EXEAT_TRY(node.locate(inspect::check_shape(shape, group)));
  return shape;
}

// A detector with one shape is written as that shape.
Result<CatalogueEntry> read_entry(const Node& node, const Node& parts, Group group) {
  const Node* const about = EXEAT_TRY(node.require("about"));
  CatalogueEntry entry{node.key, about->scalar, group, joined(texts_of(node.part("issuers")), " ")};
  const Node* const shapes = node.find("shapes");
  if (shapes != nullptr) EXEAT_TRY(node.check_keys({"about", "issuers", "shapes"}));
  for (const Node& item : (shapes != nullptr ? *shapes : node).items()) {
    Shape shape = EXEAT_TRY(read_shape(item, parts, group));
    entry.shapes.push_back(std::move(shape));
  }
  return entry;
}

Result<> read_detector_file(std::string_view text, std::vector<CatalogueEntry>& entries) {
  const Node root = EXEAT_TRY(parse_yaml(text));
  EXEAT_TRY(root.check_keys({"group", "parts", "detectors"}));
  const auto* const name = std::ranges::find(inspect::kGroupNames, root.part("group").scalar);
  if (name == inspect::kGroupNames.end()) {
    return root.error("unknown group; {}",
                      suggest(root.part("group").scalar, inspect::kGroupNames));
  }
  const auto group = static_cast<Group>(name - inspect::kGroupNames.begin());
  for (const Node& node : root.part("detectors").children) {
    if (std::ranges::count(entries, node.key, &CatalogueEntry::name) != 0) {
      return node.error("two detectors are named '{}'; rename one", node.key);
    }
    CatalogueEntry entry = EXEAT_TRY(read_entry(node, root.part("parts"), group));
    entries.push_back(std::move(entry));
  }
  return {};
}

}  // namespace

Result<std::vector<CatalogueEntry>> read_detectors(std::span<const EmbeddedFile> files) {
  std::vector<CatalogueEntry> entries;
  for (const EmbeddedFile& file : files) {
    const Result<> read = read_detector_file(file.text, entries);
    if (!read) return fail("config/detectors/{}.yaml:{}", file.stem(), read.error().message);
  }
  std::ranges::sort(entries, {}, [](const CatalogueEntry& entry) {
    return std::pair(entry.group, std::string_view(entry.name));
  });
  return entries;
}

Result<const inspect::Catalogue*> built_in_detectors() {
  using Pointer = std::unique_ptr<const inspect::Catalogue>;
  static const Result<Pointer> kCatalogue = []() -> Result<Pointer> {
    std::vector<CatalogueEntry> entries = EXEAT_TRY(read_detectors(detector_files()));
    return std::make_unique<const inspect::Catalogue>(std::move(entries));
  }();
  if (!kCatalogue) return kCatalogue.error();
  return kCatalogue->get();
}

}  // namespace exeat::config
