#pragma once

#include <string>

#include "base/file.h"
#include "base/home.h"
#include "base/json.h"
#include "base/result.h"
#include "sandbox-launcher/backends/backend.h"
#include "sandbox-launcher/host/storage.h"

namespace exeat::launcher {

// A saved virtual machine, in a folder of a home. It holds its image too.
struct Snapshot {
  std::string folder;
  std::string monitor;
  std::string accelerator;
  Shape shape;
  // Whatever its maker passes on to clones.
  json::value heritage;

  // Fails if there is none, or it is damaged or of a later release.
  static Result<Snapshot> open(const Home& home, const std::string& name);
  static Result<> remove(const Home& home, const std::string& name);

  // Fails if the name is bad or taken. Guest::save() fills the draft, and then comes commit().
  static Result<Draft> begin(const Home& home, const std::string& name);
  Result<> commit(const Draft& draft, const std::string& name, const std::string& image_folder,
                  const UniqueFd& manifest) const;

  // Of the files that were brought in. Empty if there were none.
  UniqueFd manifest() const;
};

}  // namespace exeat::launcher
