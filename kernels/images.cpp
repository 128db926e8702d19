#include "kernels/kernels.hpp"

// The images are followed by a zero, which ends the PTX text.
#define GPUMEM_EMBED(symbol, file) \
  asm(".data\n.balign 16\n" symbol ":\n.incbin \"" GPUMEM_IMAGE_FOLDER "/" file "\"\n.byte 0\n.text\n")

GPUMEM_EMBED("gpumem_fatbin", "kernels.fatbin");
GPUMEM_EMBED("gpumem_reference_ptx", "reference.ptx");
extern "C" const char gpumem_fatbin[], gpumem_reference_ptx[];

namespace gpumem::kernels {

const void* fatbin_image() { return gpumem_fatbin; }
const void* reference_ptx_image() { return gpumem_reference_ptx; }
const char* toolkit_version() { return GPUMEM_TOOLKIT_VERSION; }

}  // namespace gpumem::kernels
