#include "sandbox-launcher/host/embedded.h"

#include <cstddef>

// The assembler fills each of these in.
struct EmbeddedFile {
  const char* bytes;
  size_t size;
};

extern "C" const EmbeddedFile kExeatGuestAgent;
extern "C" const EmbeddedFile kExeatImageRecipe;
extern "C" const EmbeddedFile kExeatMemoryShim;
extern "C" const EmbeddedFile kExeatAutomountShim;

asm(R"(
  .macro embed name, path
    .pushsection .rodata
    1: .incbin "\path"
    2:
    .section .data.rel.ro, "aw"
    .balign 8
    .globl \name
    .hidden \name
    \name: .quad 1b, 2b - 1b
    .popsection
  .endm
)"
    "embed kExeatGuestAgent, \"" EXEAT_GUEST_AGENT
    "\"\n"
    "embed kExeatImageRecipe, \"" EXEAT_IMAGE_RECIPE
    "\"\n"
    "embed kExeatMemoryShim, \"" EXEAT_MEMORY_SHIM
    "\"\n"
    "embed kExeatAutomountShim, \"" EXEAT_AUTOMOUNT_SHIM "\"\n");

namespace exeat::launcher {

std::string_view guest_agent() { return {kExeatGuestAgent.bytes, kExeatGuestAgent.size}; }

std::string_view image_recipe() { return {kExeatImageRecipe.bytes, kExeatImageRecipe.size}; }

std::string_view memory_shim() { return {kExeatMemoryShim.bytes, kExeatMemoryShim.size}; }
std::string_view automount_shim() { return {kExeatAutomountShim.bytes, kExeatAutomountShim.size}; }

}  // namespace exeat::launcher
