#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sandbox-launcher/images/image.h"

namespace exeat::launcher {

// The images in a cache folder, each under its digest. Making one shows progress on standard error.
class ImageStore {
 public:
  struct Listed {
    std::string digest;
    std::vector<std::string> names;
    uint64_t bytes = 0;
  };

  // `recipe` is a bash script that takes the arguments of make_image.sh, and outlives the store.
  ImageStore(const std::string& cache, std::string_view recipe)
      : folder_(cache + "/images"), recipe_(recipe) {}
  static Result<ImageStore> of_user();

  // By name, digest or the start of a digest. An empty one is the default, built if need be.
  Result<Image> find(std::string_view reference) const;
  bool has_default() const;

  // Debian with the default's packages and these. `name` may be empty, and moves to the new image.
  Result<Image> build(const std::vector<std::string>& packages, const std::string& name) const;
  // From a registry, a layout or an archive. Without a name, it takes the source's.
  Result<Image> import_oci(const std::string& source, const std::string& name) const;

  std::vector<Listed> list() const;
  // Gives the digest. Running sandboxes and snapshots of virtual machines keep what they need.
  Result<std::string> remove(std::string_view reference) const;

 private:
  Result<Image> make(const std::vector<std::string>& arguments, const std::string& name,
                     std::string_view cure) const;
  Result<std::string> folder_of(std::string_view reference) const;
  std::string name_file(std::string_view name) const;
  std::string default_name() const;

  std::string folder_;
  std::string_view recipe_;
};

}  // namespace exeat::launcher
