#include "cli/manual.h"

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <vector>

namespace exeat::cli {
namespace {

// Keeps what a reader may copy into a shell from becoming typographic dashes and quotes.
std::string roff(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '.' && (escaped.empty() || escaped.back() == '\n')) escaped += "\\&";
    switch (c) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      case '~': escaped += "\\(ti"; break;
      case '^': escaped += "\\(ha"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

// With those of its groups of options, which CLI11 keeps as commands without a name.
std::vector<const CLI::Option*> shown_options(const CLI::App& app) {
  std::vector<const CLI::Option*> options =
      app.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
  for (const CLI::App* const below : app.get_subcommands({})) {
    if (!below->get_name().empty()) continue;
    std::ranges::copy(shown_options(*below), std::back_inserter(options));
  }
  return options;
}

std::string operand_name(const CLI::Option& option) {
  std::string name = option.get_single_name();
  for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return fmt::format("\\fI{}\\fR{}", roff(name), option.get_items_expected_max() > 1 ? "..." : "");
}

// CLI11 describes a choice as "TEXT:{a,b}".
std::string choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const size_t open = type.find('{');
  if (open == std::string::npos) return {};
  std::string choices = type.substr(open + 1, type.find('}') - open - 1);
  std::ranges::replace(choices, ',', '|');
  return choices;
}

std::string option_label(const CLI::Option& option) {
  const std::string choices = roff(choices_of(option));
  if (!option.nonpositional()) {
    return choices.empty() ? operand_name(option) : operand_name(option) + ": " + choices;
  }
  std::vector<std::string> names;
  if (option.get_positional()) names.push_back(operand_name(option));
  for (const std::string& name : option.get_snames()) names.push_back(roff("-" + name));
  for (const std::string& name : option.get_lnames()) names.push_back(roff("--" + name));
  std::string label = fmt::format("\\fB{}\\fR", fmt::join(names, "\\fR, \\fB"));
  if (option.get_expected_min() == 0) return label;
  return fmt::format("{} \\fI{}\\fR", label,
                     choices.empty() ? roff(option.get_type_name()) : choices);
}

std::string option_entry(const CLI::Option& option) {
  std::vector<std::string> words;
  if (!option.get_description().empty()) words.push_back(option.get_description());
  if (option.get_required() && !option.get_positional()) words.emplace_back("(required)");
  if (option.get_expected_min() > 0 && !option.get_default_str().empty()) {
    words.push_back(fmt::format("(default: {})", option.get_default_str()));
  }
  // The heading shows it already.
  if (words.empty() && option.get_positional() && choices_of(option).empty()) return {};
  return fmt::format(".TP\n{}\n\\&{}\n", option_label(option),
                     roff(fmt::format("{}", fmt::join(words, " "))));
}

std::string command_entries(const CLI::App& root, const CLI::App& parent, const std::string& path) {
  std::string text;
  for (const CLI::App* const app : parent.get_subcommands({})) {
    if (app->get_name().empty() || app->get_group().empty()) continue;
    const std::string name = path + ' ' + roff(app->get_name());
    std::string operands;
    std::string entries;
    for (const CLI::Option* const option : shown_options(*app)) {
      if (option->get_positional()) {
        const std::string operand = operand_name(*option);
        operands += option->get_required() ? ' ' + operand : " [" + operand + ']';
      } else if (root.get_option_no_throw(option->get_name()) != nullptr) {
        continue;  // OPTIONS has those that all commands take.
      }
      entries += option_entry(*option);
    }
    if (app->get_require_subcommand_min() > 0) operands += " \\fICOMMAND\\fR";
    text += fmt::format(".SS \"{}{}\"\n{}.\n", name, operands, roff(app->get_description()));
    const std::string footer = app->get_footer();
    if (const size_t start = footer.find_first_not_of('\n'); start != std::string::npos) {
      text += fmt::format(".PP\n{}\n", roff(footer.substr(start)));
    }
    text += entries + command_entries(root, *app, name);
  }
  return text;
}

}  // namespace

std::string manual_sections(const CommandTree& tree) {
  const CLI::App& root = tree.root();
  std::string text = ".SH OPTIONS\n";
  for (const CLI::Option* const option : shown_options(root)) text += option_entry(*option);
  return text + ".SH COMMANDS\n" + command_entries(root, root, root.get_name());
}

}  // namespace exeat::cli
