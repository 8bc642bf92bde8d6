#include "inspect/catalogue.h"

#include <fmt/format.h>

#include <utility>

#include "inspect/prose_finder.h"
#include "inspect/shape_finder.h"

namespace exeat::inspect {
namespace {

std::string expression_of(const Shape& shape) {
  std::string text;
  if (shape.before != nullptr) text = fmt::format("(?:^|{})", shape.before->expression(true));
  std::vector<std::string> prefixes;
  prefixes.reserve(shape.prefixes.size());
  for (const std::string& prefix : shape.prefixes) prefixes.push_back(Regex::quote(prefix));
  text += fmt::format("(?{}:{}){}(?:{})", shape.any_case ? "i" : "", fmt::join(prefixes, "|"),
                      shape.form.expression(), shape.pattern);
  if (shape.after != nullptr) text += fmt::format("(?:$|{})", shape.after->expression(true));
  return text;
}

Result<> check_credential(const Shape& shape) {
  if (shape.prefixes.empty() || (shape.form.longest() == 0) == shape.pattern.empty()) {
    return fail("a credential needs 'prefixes', and either 'form' or 'pattern'");
  }
  for (const std::string& prefix : shape.prefixes) {
    if (prefix.size() + (shape.form.head() != nullptr ? 1 : 0) < PrefixIndex::kShortest) {
      return fail("the prefix '{}' is too short to search for", prefix);
    }
    if (prefix.size() + shape.form.longest() >= ShapeFinder::kJudgedBytes) {
      return fail("the form is too long; end it with an open field");
    }
  }
  return {};
}

}  // namespace

std::string CatalogueEntry::expression() const {
  std::string text;
  for (const Shape& shape : shapes) text += (text.empty() ? "" : "|") + expression_of(shape);
  return text;
}

Result<> check_shape(const Shape& shape, Group group) {
  if (shape.samples.empty()) return fail("a shape without a 'form' needs 'samples'");
  if (holds_credentials(group)) return check_credential(shape);
  if (shape.pattern.empty() || shape.anchors.empty() || shape.longest == 0) {
    return fail("a shape in prose needs 'pattern', 'anchors' and 'longest'");
  }
  return {};
}

Catalogue::Catalogue(std::vector<CatalogueEntry> entries, Engine engine)
    : entries_(std::move(entries)), engine_(engine) {}

Catalogue::~Catalogue() = default;

template <typename Finder, typename... Args>
const Finder& Catalogue::get(Lazy<Finder>& lazy, Args... args) const {
  std::call_once(lazy.once, [&] { lazy.finder = std::make_unique<Finder>(*this, args...); });
  return *lazy.finder;
}

const ShapeFinder& Catalogue::credentials() const { return get(credentials_); }

const ProseFinder& Catalogue::personal_data() const {
  return get(personal_data_, Group::kPersonal);
}

const ProseFinder& Catalogue::injection_signs() const {
  return get(injection_signs_, Group::kInjection);
}

}  // namespace exeat::inspect
