// From what the command line names to a verified pack.
#ifndef VR_DRIVER_PACKS_LOAD_H
#define VR_DRIVER_PACKS_LOAD_H

#include "driver/packs/sources.h"

// All zeroes is ready to load into, once. The caller frees it whatever the result.
typedef struct {
  vr_pack pack;
  vr_diagnostics diagnostics; // their sources have names that the user can open
  vr_sources sources;
} vr_loaded;

// Each path is a .vrule file, a folder of them or std/NAME; or the only one is a .vpack. After a failure, the
// diagnostics say why if they have errors, and `error` does if not.
bool vr_load_pack(vr_loaded *loaded, const char *const *paths, size_t count, vr_error *error);
// The same for statements or an expression from the command line.
bool vr_load_text(vr_loaded *loaded, vr_compile_goal goal, vr_source_file source, vr_error *error);
// Renames the pack's sources to paths that the user can open, for reports. It is then unfit for a .vpack.
void vr_loaded_use_paths(vr_loaded *loaded);
// The absolute folder of one of the pack's sources, or missing for a built-in one.
vr_value vr_loaded_folder(vr_loaded *loaded, uint32_t source);
void vr_loaded_free(vr_loaded *loaded);

#endif
