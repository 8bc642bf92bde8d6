#pragma once

#include <string_view>

// Files that travel inside the program, so that it works when copied alone.
namespace exeat::launcher {

// The static executable built from guest/.
std::string_view guest_agent();
// images/make_image.sh.
std::string_view image_recipe();
// The libraries built from shims/.
std::string_view memory_shim();
std::string_view automount_shim();

}  // namespace exeat::launcher
