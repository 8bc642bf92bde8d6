#pragma once

#include <string_view>

namespace exeat {

// A file of the source tree, as it was at build time.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;

  std::string_view stem() const { return name.substr(0, name.find('.')); }
};

}  // namespace exeat
