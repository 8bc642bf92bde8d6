#include <array>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/result.h"
#include "cli/launch/commands.h"
#include "cli/output.h"
#include "sandbox-launcher/images/image_store.h"

namespace exeat::cli {
namespace {

using launcher::ImageStore;

Result<int> print_image(const Context& context, const launcher::Image& image) {
  return print_outcome(context,
                       json::object{{"digest", image.digest}, {"folder", as_text(image.folder)}},
                       fmt::format("The sandbox image {} is ready.", image.digest));
}

}  // namespace

Result<int> image_build(const Context& context, const ImageOptions& options) {
  const ImageStore store = EXEAT_TRY(ImageStore::of_user());
  const bool is_default = options.packages.empty() && options.name.empty();
  return print_image(context, EXEAT_TRY(is_default ? store.find("")
                                                   : store.build(options.packages, options.name)));
}

Result<int> image_import(const Context& context, const ImageOptions& options) {
  const ImageStore store = EXEAT_TRY(ImageStore::of_user());
  return print_image(context, EXEAT_TRY(store.import_oci(options.source, options.name)));
}

Result<int> image_list(const Context& context) {
  constexpr auto kColumns = std::to_array<std::string_view>({"digest", "bytes", "names"});
  const ImageStore store = EXEAT_TRY(ImageStore::of_user());
  json::array rows;
  for (const ImageStore::Listed& image : store.list()) {
    rows.push_back(json::object{{"digest", as_text(image.digest)},
                                {"bytes", image.bytes},
                                {"names", as_texts(image.names)}});
  }
  return print_list(context, rows, kColumns);
}

Result<int> image_remove(const Context& context, const std::string& reference) {
  const ImageStore store = EXEAT_TRY(ImageStore::of_user());
  const std::string digest = EXEAT_TRY(store.remove(reference));
  return print_outcome(context, json::object{{"digest", digest}},
                       fmt::format("The image {} is removed.", digest));
}

}  // namespace exeat::cli
