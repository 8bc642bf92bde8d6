#include "tests/fuzz/target.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/text.h"

namespace exeat::fuzz {

size_t Input::choose(size_t count) {
  if (rest_.empty()) return 0;
  const auto byte = static_cast<uint8_t>(rest_.front());
  rest_.remove_prefix(1);
  return byte % count;
}

std::vector<Input> Input::parts() const {
  constexpr std::string_view kBreak = "\n#>";
  std::vector<Input> parts;
  std::string_view rest = rest_;
  for (size_t end = 0; (end = rest.find(kBreak)) != std::string_view::npos;) {
    parts.emplace_back(rest.substr(0, end));
    rest.remove_prefix(end + kBreak.size());
  }
  parts.emplace_back(rest);
  return parts;
}

void require(bool holds, std::string_view detail, const std::source_location& where) {
  if (holds) return;
  fmt::print(stderr, "ERROR: {}:{} does not hold: {}\n", where.file_name(), where.line(),
             printable(detail));
  std::abort();
}

std::string scratch_path(std::string_view name) {
  static const struct Folder {
    Folder() { require(mkdtemp(path.data()) != nullptr); }
    ~Folder() { std::filesystem::remove_all(path); }

    std::string path = std::filesystem::temp_directory_path() / "exeat-fuzz-XXXXXX";
  } kFolder;
  return fmt::format("{}/{}", kFolder.path, name);
}

std::string scratch_file(std::string_view name, std::string_view bytes) {
  std::string path = scratch_path(name);
  std::filesystem::remove(path);
  require((std::ofstream(path, std::ios::binary) << bytes).good(), path);
  return path;
}

}  // namespace exeat::fuzz
