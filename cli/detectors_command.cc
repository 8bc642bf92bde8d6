#include <array>

#include "base/ascii.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "config/catalogue.h"
#include "inspect/detectors.h"

namespace exeat::cli {
namespace {

using inspect::CatalogueEntry;

std::string_view default_action(inspect::Group group) {
  const inspect::Choice choice = default_choice(group);
  if (choice == inspect::Choice::kOff) return "off";
  return choice == inspect::Choice::kLog ? "log" : "block";
}

json::object describe(const CatalogueEntry& entry) {
  json::array prefixes;
  json::array samples;
  for (const inspect::Shape& shape : entry.shapes) {
    for (const std::string& prefix : shape.prefixes) prefixes.emplace_back(prefix);
    for (const std::string& sample : shape.samples) {
      samples.push_back(json::object{{"template", sample}, {"check", shape.check_name}});
    }
  }
  json::array issuers;
  for (std::string_view rest = entry.issuers; !rest.empty();) {
    issuers.emplace_back(take_until(rest, ' '));
  }
  return {{"name", entry.name},
          {"group", name_of(entry.group)},
          {"default", default_action(entry.group)},
          {"direction", entry.group == inspect::Group::kInjection ? "response" : "request"},
          {"about", entry.about},
          {"prefixes", std::move(prefixes)},
          {"issuers", std::move(issuers)},
          {"expression", entry.expression()},
          {"samples", std::move(samples)}};
}

}  // namespace

Result<int> show_detectors(const Context& context) {
  const inspect::Catalogue* const catalogue = EXEAT_TRY(config::built_in_detectors());
  json::array rows;
  for (const CatalogueEntry& entry : catalogue->entries()) rows.push_back(describe(entry));
  constexpr auto kColumns = std::to_array<std::string_view>({"name", "group", "default", "about"});
  return print_list(context, rows, kColumns);
}

}  // namespace exeat::cli
