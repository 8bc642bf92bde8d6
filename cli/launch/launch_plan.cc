#include "cli/launch/launch_plan.h"

#include <array>
#include <filesystem>
#include <string_view>
#include <utility>

#include "base/ascii.h"
#include "base/file.h"
#include "base/home.h"
#include "base/json.h"
#include "config/presets.h"
#include "sandbox-launcher/backends/choice.h"
#include "sandbox-launcher/images/image_store.h"

namespace exeat::cli {
namespace {

// A clone cannot differ from its parent in these.
constexpr auto kInherited =
    std::to_array<const char*>({"isolation", "image", "cpus", "memory", "disk", "processes"});

Result<> read_workspace(std::string_view option, LaunchPlan& plan) {
  const bool is_read_only = option.ends_with(":ro");
  if (is_read_only || option.ends_with(":rw")) option.remove_suffix(3);
  std::error_code error;
  if (!std::filesystem::is_directory(option, error)) {
    return fail("--workspace {} is no folder; write DIR, or DIR:ro to discard the changes", option);
  }
  if (plan.facts.has_workspace) {
    return fail(
        "the snapshot has a workspace already; leave --workspace out, and use `exeat sandbox cp`");
  }
  plan.workspace = canonical_path(std::string(option));
  plan.facts.has_workspace = true;
  if (!is_read_only) plan.facts.workspace = plan.workspace;
  return {};
}

Error not_its_own(std::string_view flag) {
  return fail("a clone has its parent's {0}; leave --{0} out", flag);
}

Result<> inherit_one(std::string_view flag, std::string& own, const std::string& parents) {
  if (!own.empty() && own != parents) return not_its_own(flag);
  own = parents;
  return {};
}

Result<> inherit(const launcher::Snapshot& snapshot, LaunchPlan& plan) {
  const json::value& heritage = snapshot.heritage;
  LaunchOptions& options = plan.options;
  EXEAT_TRY(inherit_one("profile", options.profile, text_at(heritage, "profile")));
  EXEAT_TRY(inherit_one("user", options.user, text_at(heritage, "user")));
  for (std::string& mark : texts_at(heritage, "marks")) options.marks.push_back(std::move(mark));
  const Facts parent = Facts::from(heritage);
  const auto kept = EXEAT_TRY(config::SandboxSettings::from(parent.settings));
  for (const char* const key : kInherited) {
    std::string& own = options.settings[key];
    if (EXEAT_TRY(config::SandboxSettings::from(overlay(parent.settings, {{key, own}}))) != kept) {
      return not_its_own(key);
    }
    own = parent.settings.contains(key) ? parent.settings.at(key) : "";
  }
  plan.facts = {.kernel = parent.kernel,
                .variables = parent.variables,
                .has_workspace = parent.has_workspace,
                .authorities = parent.authorities};
  return {};
}

Result<launcher::Image> image_for(const LaunchPlan& plan) {
  if (plan.snapshot) return launcher::Image::in(plan.snapshot->folder);
  return EXEAT_TRY(launcher::ImageStore::of_user()).find(plan.settings.image);
}

}  // namespace

Result<LaunchPlan> LaunchPlan::check(const Context& context, const LaunchOptions& options) {
  LaunchPlan plan{.options = options};
  EXEAT_TRY(config::SandboxSettings::from(overlay({}, options.settings)));
  EXEAT_TRY(config::find_presets(options.presets));
  if (!options.snapshot.empty()) {
    plan.snapshot = EXEAT_TRY(launcher::Snapshot::open(context.home, options.snapshot));
    EXEAT_TRY(inherit(*plan.snapshot, plan));
  }
  if (!options.workspace.empty()) EXEAT_TRY(read_workspace(options.workspace, plan));
  const Variables named = EXEAT_TRY(named_variables(options.variables));
  for (const auto& [name, value] : named) plan.facts.variables[name] = value;
  return plan;
}

Result<> LaunchPlan::complete(const Context& context, GatewayCalls& gateway) {
  const json::value profile = EXEAT_TRY(
      gateway.call("GET", "/v1/launching", json::object{{"profile", as_text(options.profile)}}));
  config::SandboxTexts of_profile = variables_at(profile, "settings");
  for (const char* const key : kInherited) {
    if (snapshot) of_profile.erase(key);
  }
  facts.settings = overlay(std::move(of_profile), options.settings);
  if (options.require_kvm) facts.settings["require_kvm"] = "true";
  settings = EXEAT_TRY(config::SandboxSettings::from(facts.settings));

  launcher::Wish wish =
      EXEAT_TRY(launcher::Wish::with_environment(settings.isolation, settings.require_kvm));
  launcher::Image image = EXEAT_TRY(image_for(*this));
  for (std::string_view value : image.environment) {
    const std::string name(take_until(value, '='));
    facts.variables.emplace(name, value);
  }
  facts.image_folder = image.folder;
  facts.private_paths = texts_at(profile, "private_paths");
  launcher::Blueprint blueprint = EXEAT_TRY(blueprint_of(context, settings, std::move(image)));
  boot.boot_cache = parent_folder(blueprint.scratch_folder) + "/boots";
  if (snapshot) {
    wish.snapshot = {snapshot->monitor, snapshot->accelerator, facts.kernel};
    blueprint.shape = snapshot->shape;
    boot.snapshot = snapshot->folder;
  }
  boot.backends = EXEAT_TRY(launcher::backends_for(wish, blueprint));
  return {};
}

Result<launcher::Blueprint> blueprint_of(const Context& context,
                                         const config::SandboxSettings& settings,
                                         launcher::Image image) {
  const std::string cache = EXEAT_TRY(cache_folder());
  return launcher::Blueprint{
      .shape = {settings.cpus, settings.memory, settings.disk, settings.processes},
      .image = std::move(image),
      .scratch_folder = cache + "/scratch",
      .hidden_folder = context.home.folder};
}

}  // namespace exeat::cli
