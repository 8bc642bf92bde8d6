#include <unistd.h>

#include <array>
#include <span>

#include "base/ascii.h"
#include "base/diagnostics.h"
#include "base/file.h"
#include "bench/scan/driver.h"
#include "config/catalogue.h"

namespace exeat::bench {
namespace {

constexpr size_t kMaxInputBytes = size_t{1} << 30U;

Result<> run(std::span<char*> arguments) {
  const std::string_view mode = arguments.size() > 2 ? arguments[1] : "";
  const std::optional<uint64_t> rounds =
      arguments.size() == 4 ? parse_decimal(arguments[3]) : std::nullopt;
  if (mode != "recall" && (mode != "speed" || !rounds)) {
    return fail(
        "usage: scan_driver recall SECRET <CASES, or scan_driver speed SECRET ROUNDS <BODY");
  }
  const inspect::Catalogue* const catalogue = EXEAT_TRY(config::built_in_detectors());
  const Secret made_up{std::string_view(arguments[2])};
  const inspect::SecretSet secrets(std::array{inspect::NamedSecret{"key", &made_up}});
  const std::string input = EXEAT_TRY(read_all(STDIN_FILENO, "standard input", kMaxInputBytes));
  if (mode == "recall") return measure_recall(*catalogue, secrets, input);
  return measure_speed(*catalogue, secrets, input, static_cast<int>(rounds.value_or(1)));
}

}  // namespace
}  // namespace exeat::bench

int main(int argc, char** argv) {
  const exeat::Result<> done = exeat::bench::run({argv, static_cast<size_t>(argc)});
  if (!done) exeat::report(done.error().message);
  return done ? 0 : 1;
}
