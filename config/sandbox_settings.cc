#include "config/sandbox_settings.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/ascii.h"

namespace exeat::config {
namespace {

constexpr uint64_t kMib = uint64_t{1} << 20U;
constexpr uint64_t kMostBytes = uint64_t{1} << 40U;
constexpr uint32_t kMostCpus = 32;
constexpr uint32_t kLargestPool = 256;
constexpr uint32_t kFewestProcesses = 16;
constexpr uint32_t kMostProcesses = 1'000'000;

Result<uint64_t> whole_mib(const Node& node, uint64_t least) {
  return EXEAT_TRY(node.byte_size(least * kMib, kMostBytes)) / kMib * kMib;
}

Result<std::string> isolation_in(const Node& node) {
  constexpr std::array kNames{"vm", "gvisor", "process"};
  return kNames.at(EXEAT_TRY(node.choice({"vm", "gvisor", "process"})));
}

Result<> set(SandboxSettings& settings, const Node& node) {
  const std::string& key = node.key;
  if (key == "isolation") settings.isolation = EXEAT_TRY(isolation_in(node));
  if (key == "image") settings.image = EXEAT_TRY(node.text());
  if (key == "require_kvm") settings.require_kvm = EXEAT_TRY(node.flag());
  if (key == "pool") settings.pool = EXEAT_TRY(node.number(0, kLargestPool));
  if (key == "cpus") settings.cpus = EXEAT_TRY(node.number(1, kMostCpus));
  if (key == "memory") settings.memory = EXEAT_TRY(whole_mib(node, 128));
  if (key == "disk") settings.disk = EXEAT_TRY(whole_mib(node, 16));
  if (key == "processes") {
    settings.processes = EXEAT_TRY(node.number(kFewestProcesses, kMostProcesses));
  }
  if (key == "output") settings.output = EXEAT_TRY(node.byte_size(0, kMostBytes));
  if (key == "timeout") settings.timeout = EXEAT_TRY(node.duration());
  if (key == "lifetime") settings.lifetime = EXEAT_TRY(node.duration());
  if (key == "idle_timeout") settings.idle_timeout = EXEAT_TRY(node.duration());
  if (key == "patience") settings.patience = EXEAT_TRY(node.duration());
  return {};
}

}  // namespace

Result<SandboxSettings> SandboxSettings::from(const SandboxTexts& texts) {
  SandboxSettings settings;
  for (const auto& [key, text] : texts) {
    const Result<> done = set(settings, {.kind = Node::Kind::kText, .key = key, .scalar = text});
    if (done) continue;
    std::string flag = key;
    std::ranges::replace(flag, '_', '-');
    std::string_view message = done.error().message;
    take_until(message, ':');  // The line.
    return fail("--{}:{}", flag, message);
  }
  return settings;
}

Result<SandboxTexts> read_sandbox_texts(const Node& section) {
  EXEAT_TRY(section.check_keys({"isolation", "image", "require_kvm", "pool", "cpus", "memory",
                                "disk", "processes", "output", "timeout", "lifetime",
                                "idle_timeout", "patience"}));
  SandboxSettings settings;
  SandboxTexts texts;
  for (const Node& member : section.children) {
    EXEAT_TRY(set(settings, member));
    texts[member.key] = EXEAT_TRY(member.text());
  }
  if (settings.require_kvm && settings.isolation != "vm") {
    return section.error("require_kvm can never hold with isolation {}; remove one of them",
                         settings.isolation);
  }
  return texts;
}

}  // namespace exeat::config
