#include "sandbox-launcher/images/image_store.h"

#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <utility>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/digest.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/home.h"
#include "base/text.h"
#include "sandbox-launcher/channel/layout.h"
#include "sandbox-launcher/host/embedded.h"
#include "sandbox-launcher/host/process.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {
namespace {

constexpr std::string_view kPrefix = "sha256:";
constexpr size_t kHexDigits = 64;
constexpr size_t kShortestDigest = 8;
constexpr size_t kMaxName = 80;
constexpr std::string_view kPackages =
    "ca-certificates,curl,git,iproute2,less,netbase,nodejs,npm,procps,python3,python3-pip,python3-"
    "venv";
constexpr std::string_view kBuildCure =
    "it needs Debian's mirror, packages that Debian 12 has, 2 GiB of free space, and root or the "
    "package uidmap";

Result<> check_name(std::string_view name) {
  if (name.size() >= kShortestDigest &&
      name.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
    return fail("the name '{}' could be taken for a digest; choose another with --name", name);
  }
  if (name.size() <= kMaxName && printable(name) == name && !name.starts_with('.') &&
      !name.starts_with("default") && !name.starts_with(kPrefix)) {
    return {};
  }
  return fail(
      "an image's name is up to {} printable bytes, and starts with none of '.', 'default' and "
      "'{}'; choose another with --name",
      kMaxName, kPrefix);
}

// As skopeo takes it. Its folder is not ours, so a path must be absolute.
Result<std::string> with_transport(const std::string& source) {
  if (source.starts_with("docker://") || source.starts_with("docker-daemon:")) return source;
  for (const std::string_view transport : {"oci:", "oci-archive:", "docker-archive:"}) {
    if (source.starts_with(transport)) {
      return std::string(transport) +
             std::filesystem::absolute(source.substr(transport.size())).string();
    }
  }
  const std::string layout = source.substr(0, source.rfind(':'));
  if (path_exists(layout + "/oci-layout")) return with_transport("oci:" + source);
  if (std::filesystem::is_regular_file(source)) return with_transport("docker-archive:" + source);
  if (source.starts_with('/') || source.starts_with('.') || source.ends_with(".tar")) {
    return fail("{} is neither an OCI layout nor an archive; check the path", source);
  }
  return "docker://" + source;
}

}  // namespace

Result<ImageStore> ImageStore::of_user() {
  return ImageStore(EXEAT_TRY(cache_folder()), image_recipe());
}

Result<Image> ImageStore::find(std::string_view reference) const {
  if (!reference.empty() && reference != "default") {
    return Image::in(EXEAT_TRY(folder_of(reference)));
  }
  if (has_default()) return find(default_name());
  std::vector<std::string> arguments{"debian", std::string(kPackages)};
  arguments.insert(arguments.end(), kKernelModules.begin(), kKernelModules.end());
  return make(arguments, default_name(), kBuildCure);
}

bool ImageStore::has_default() const { return folder_of(default_name()).ok(); }

Result<Image> ImageStore::build(const std::vector<std::string>& packages,
                                const std::string& name) const {
  EXEAT_TRY(check_name(name));
  std::string all(kPackages);
  for (const std::string& package : packages) {
    const auto fits = [](char c) {
      return is_alnum(c) || std::string_view("+-.,:= ").find(c) != std::string_view::npos;
    };
    if (!std::ranges::all_of(package, fits)) {
      return fail("'{}' is no name of a Debian package; write it like: --package golang,make",
                  package);
    }
    all += ',' + package;
  }
  return make({"debian", all}, name, kBuildCure);
}

Result<Image> ImageStore::import_oci(const std::string& source, const std::string& name) const {
  EXEAT_TRY(check_name(name));
  const std::string spelled = EXEAT_TRY(with_transport(source));
  return make({"oci", spelled}, name.empty() && check_name(source) ? source : name,
              "check the source, and for a registry sign in with: skopeo login");
}

Result<Image> ImageStore::make(const std::vector<std::string>& arguments, const std::string& name,
                               std::string_view cure) const {
  const Draft draft = EXEAT_TRY(Draft::begin(folder_, "the image that another exeat is making"));
  if (name == default_name() && has_default()) return find(name);
  if (name == default_name()) {
    report("building the sandbox image; this happens once and takes a few minutes");
  }
  const UniqueFd no_input = EXEAT_TRY(memory_file(""));
  const UniqueFd script = EXEAT_TRY(memory_file(recipe_));
  // The script shares the lock, so that no other starts while an orphaned one cleans up.
  Program program{
      .arguments = {"/bin/bash", "/dev/fd/3", draft.path()},
      .environment = own_variables({"TMPDIR", "http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY",
                                    "HTTPS_PROXY", "NO_PROXY", "HOME", "XDG_RUNTIME_DIR",
                                    "REGISTRY_AUTH_FILE", "DOCKER_CONFIG", "SSL_CERT_FILE"}),
      .descriptors = {no_input.get(), STDERR_FILENO, STDERR_FILENO, script.get(), draft.lock()},
      .orphan_signal = SIGTERM};
  program.arguments.insert(program.arguments.end(), arguments.begin(), arguments.end());
  program.environment.push_back(fmt::format("PATH={}", kSystemPath));
  if (!EXEAT_TRY(Process::start(std::move(program))).wait()) {
    return fail("cannot make the sandbox image, for the reason above; {}", cure);
  }
  const std::string hex = EXEAT_TRY(Image::in(draft.path())).digest.substr(kPrefix.size());
  const std::string folder = fmt::format("{}/{}", folder_, hex);
  if (!Image::in(folder)) {
    remove_tree(folder);
    EXEAT_TRY(draft.commit(hex));
  }
  EXEAT_TRY(make_private_folders(folder_ + "/names"));
  if (!name.empty()) EXEAT_TRY(replace_file(name_file(name), hex, S_IRUSR | S_IWUSR));
  return Image::in(folder);
}

Result<std::string> ImageStore::folder_of(std::string_view reference) const {
  const Result<std::string> named =
      read_file(name_file(reference == "default" ? default_name() : reference), kHexDigits);
  std::string_view start = named ? *named : reference;
  if (start.starts_with(kPrefix)) start.remove_prefix(kPrefix.size());
  std::vector<std::string> matches = names_in(folder_);
  std::erase_if(matches, [&](const std::string& hex) {
    return hex.size() != kHexDigits || !hex.starts_with(start);
  });
  if (matches.size() == 1 && start.size() >= kShortestDigest) {
    return fmt::format("{}/{}", folder_, matches.front());
  }
  return fail(
      "there is no image '{}'; see `exeat image list`, or bring it in with `exeat image import`",
      reference);
}

std::vector<ImageStore::Listed> ImageStore::list() const {
  std::vector<Listed> images;
  for (const std::string& hex : names_in(folder_)) {
    if (hex.size() != kHexDigits) continue;
    Listed& listed = images.emplace_back(Listed{.digest = std::string(kPrefix) + hex});
    if (const auto root = open_to_read(fmt::format("{}/{}/root.erofs", folder_, hex))) {
      listed.bytes = size_of(root->get());
    }
    for (const std::string& file : names_in(folder_ + "/names")) {
      const std::string name = percent_decode(file);
      const Result<std::string> target = read_file(name_file(name), kHexDigits);
      if (target && *target == hex) {
        listed.names.push_back(name == default_name() ? "default" : name);
      }
    }
  }
  return images;
}

Result<std::string> ImageStore::remove(std::string_view reference) const {
  const std::string folder = EXEAT_TRY(folder_of(reference));
  const Draft draft = EXEAT_TRY(Draft::begin(folder_, "the image that another exeat is making"));
  EXEAT_TRY(draft.swallow(folder));
  for (const std::string& file : names_in(folder_ + "/names")) {
    if (!folder_of(percent_decode(file))) unlink(name_file(percent_decode(file)).c_str());
  }
  return std::string(kPrefix) + folder.substr(folder.size() - kHexDigits);
}

std::string ImageStore::name_file(std::string_view name) const {
  return fmt::format("{}/names/{}", folder_, percent_encode(name));
}

std::string ImageStore::default_name() const {
  const std::string inputs =
      fmt::format("{} {} {}", recipe_, kPackages, fmt::join(kKernelModules, " "));
  return "default-" + sha256(inputs).hex().substr(0, kShortestDigest * 2);
}

}  // namespace exeat::launcher
