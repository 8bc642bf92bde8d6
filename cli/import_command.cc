#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "config/dotenv.h"
#include "config/presets.h"

namespace exeat::cli {
namespace {

using config::Variable;

constexpr size_t kMaxFileBytes = size_t{4} << 20U;

// One secret to be, and the variables that it is made of.
struct Import {
  std::string secret;
  std::vector<const Variable*> parts;
};

// Knows which secret the config reads for a variable.
class Importer {
 public:
  Importer(const config::Snapshot& config, const std::vector<Variable>& variables)
      : config_(config), variables_(variables) {}

  Result<std::vector<Import>> choose(const std::vector<std::string>& only) const {
    std::vector<Import> imports;
    for (std::string_view secret : only) {
      const Variable* const variable = find(trim(take_until(secret, '=')));
      // Not quoted, as what stands there by mistake may be a value.
      if (variable == nullptr) {
        return fail("--only names a variable that the file lacks, or leaves empty");
      }
      Import& added = imports.emplace_back(import_of(*variable));
      if (!secret.empty()) added.secret = trim(secret);
    }
    if (!only.empty()) return imports;
    for (const Variable& variable : variables_) {
      if (!variable.value.empty() && !is_part_of_aws_key(variable)) {
        imports.push_back(import_of(variable));
      }
    }
    // Two variables for one key, such as GH_TOKEN and GITHUB_TOKEN, are often the same.
    std::map<std::string, std::string_view> values;
    std::erase_if(imports, [&](const Import& each) {
      const auto [known, is_new] = values.emplace(each.secret, each.parts.front()->value.reveal());
      return !is_new && known->second == each.parts.front()->value.reveal();
    });
    return imports;
  }

 private:
  const Variable* find(std::string_view name) const {
    const auto found = std::ranges::find(variables_, name, &Variable::name);
    return found == variables_.end() || found->value.empty() ? nullptr : &*found;
  }

  bool is_part_of_aws_key(const Variable& variable) const {
    return (variable.name == "AWS_ACCESS_KEY_ID" || variable.name == "AWS_SESSION_TOKEN") &&
           find("AWS_ACCESS_KEY_ID") != nullptr && find("AWS_SECRET_ACCESS_KEY") != nullptr;
  }

  // Empty unless the config leaves no doubt.
  template <typename Test>
  std::string only_secret_that(const Test& fits) const {
    std::set<std::string> secrets;
    for (const auto& entry : config_.credentials) {
      if (fits(*entry.second)) secrets.insert(entry.second->secret.name);
    }
    return secrets.size() == 1 ? *secrets.begin() : "";
  }

  Import import_of(const Variable& variable) const {
    Import import{only_secret_that([&](const policy::Credential& credential) {
                    return credential.env == variable.name && !credential.recipe;
                  }),
                  {&variable}};
    if (variable.name == "AWS_SECRET_ACCESS_KEY" && find("AWS_ACCESS_KEY_ID") != nullptr) {
      import.parts = {find("AWS_ACCESS_KEY_ID"), &variable, find("AWS_SESSION_TOKEN")};
      std::erase(import.parts, nullptr);
      import.secret = only_secret_that([](const policy::Credential& credential) {
        return credential.use == policy::Credential::Use::kSign;
      });
    }
    const auto reads_it = [&](const policy::Credential& credential) {
      return credential.secret.name == variable.name;
    };
    if (import.secret.empty()) import.secret = only_secret_that(reads_it);
    if (const auto preset = config::preset_of_variable(variable.name);
        import.secret.empty() && preset && !config_.credentials.contains((*preset)->name)) {
      import.secret = (*preset)->name;
    }
    if (import.secret.empty()) import.secret = variable.name;
    return import;
  }

  const config::Snapshot& config_;
  const std::vector<Variable>& variables_;
};

Result<json::object> entry_for(const Import& import, std::string_view file) {
  Secret value;
  for (const Variable* const part : import.parts) {
    if (!part->fault.empty()) {
      return fail("{}:{}: {} cannot be imported: {}; or choose others with --only", file,
                  part->line, part->name, part->fault);
    }
    value = Secret::join({value.reveal(), value.empty() ? "" : ":", part->value.reveal()});
  }
  return json::object{{"name", import.secret}, {"value", to_base64(value).reveal()}};
}

json::object describe(const Import& import) {
  json::array variables;
  for (const Variable* const part : import.parts) variables.emplace_back(part->name);
  return {{"variables", std::move(variables)}, {"name", import.secret}, {"version", nullptr}};
}

Result<std::vector<Variable>> read_variables(const std::string& file) {
  const Secret bytes =
      Secret::take(EXEAT_TRY(file == "-" ? read_all(STDIN_FILENO, "standard input", kMaxFileBytes)
                                         : read_file(file, kMaxFileBytes)));
  Result<std::vector<Variable>> variables = config::parse_dotenv(bytes.reveal());
  if (!variables) return fail("{}:{}", file, variables.error().message);
  return variables;
}

}  // namespace

Result<int> secret_import(const Context& context, const ImportOptions& options) {
  EXEAT_TRY(require_home(context));
  const auto config = EXEAT_TRY(load_live_config(context));
  const std::vector<Variable> variables = EXEAT_TRY(read_variables(options.file));
  const std::vector<Import> imports = EXEAT_TRY(Importer(*config, variables).choose(options.only));
  if (imports.empty()) return fail("{} sets no value; write lines like NAME=VALUE", options.file);
  json::array entries;
  json::array rows;
  for (const Import& import : imports) {
    entries.push_back(EXEAT_TRY(entry_for(import, options.file)));
    rows.push_back(describe(import));
  }
  if (!options.dry_run) {
    const json::object request{{"user", options.user}, {"secrets", std::move(entries)}};
    const json::value stored = EXEAT_TRY(call_api(context, "POST", "/v1/secrets", request));
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i].at("version") = stored.at(i).at("version");
      pass_on_warning(stored.at(i));
    }
  }
  constexpr auto kColumns = std::to_array<std::string_view>({"variables", "name", "version"});
  return print_list(context, rows, kColumns);
}

}  // namespace exeat::cli
