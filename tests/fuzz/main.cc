// One program has all the targets, since each would link nearly all of exeat.
#include <fmt/core.h>

#include <cstdlib>
#include <map>

#include "tests/fuzz/target.h"

namespace exeat::fuzz {
namespace {

// Without a choice, it lists them.
Target chosen_target() {
  const std::map<std::string_view, Target> targets = {
      {"audit_files", audit_files},
      {"bodies", bodies},
      {"client_hello", client_hello},
      {"config_file", config_file},
      {"decoders", decoders},
      {"dns", dns},
      {"dns_replies", dns_replies},
      {"git_packs", git_packs},
      {"guest_channel", guest_channel},
      {"http1", http1},
      {"http2", http2},
      {"jwt", jwt},
      {"key_holder_channel", key_holder_channel},
      {"proxy_header", proxy_header},
      {"rules", rules},
      {"socks", socks},
      {"websocket", websocket},
      {"whole_exchange", whole_exchange},
  };
  const char* const name = secure_getenv("EXEAT_FUZZ_TARGET");
  if (name != nullptr && targets.contains(name)) return targets.at(name);
  fmt::print(stderr, "Set EXEAT_FUZZ_TARGET to one of these:\n");
  for (const auto& [each, target] : targets) fmt::print(stderr, "  {}\n", each);
  std::_Exit(2);
}

}  // namespace
}  // namespace exeat::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name for it.
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const exeat::fuzz::Target kTarget = exeat::fuzz::chosen_target();
  kTarget(exeat::fuzz::Input({bytes, size}));
  return 0;
}
