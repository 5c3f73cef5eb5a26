// A pack with a manifest, and all that it depends on.
#ifndef VR_SHARING_PROJECT_H
#define VR_SHARING_PROJECT_H

#include "driver/sharing/lock.h"

// Beside the manifest. Each fetched pack has a folder of its name in the second.
#define VR_STORE ".vrule"
#define VR_FETCHED VR_STORE "/packs"

typedef struct {
  vr_arena *arena;    // holds all of it
  const char *real;   // the manifest's folder: absolute, and without links
  const char *folder; // the same as the user would type it: empty, or ending in a slash
  vr_package top;     // it has no content, since its files are the user's to change
  vr_packages packages, locked;
} vr_project;

// Reads the manifest in `real`. `near` is a folder as the user typed it, from which errors show the way.
bool vr_project_open(vr_project *project, const char *real, vr_text near, vr_arena *arena, vr_error *error);
// As the user would type it.
const char *vr_project_path(const vr_project *project, const char *path);
// Reads `locked`.
vr_lock_status vr_project_read_lock(vr_project *project, vr_error *error);

// Gives a package, of which the name, origin and folder are known, its commit and content.
typedef bool vr_provider(void *context, vr_project *project, vr_package *package, vr_error *error);
// Fills `packages`, following each manifest. It refuses cycles and clashes.
bool vr_project_resolve(vr_project *project, vr_provider *provide, void *context, vr_error *error);
// The same from the disk alone, refusing all that differs from the lock file.
bool vr_project_verify(vr_project *project, vr_error *error);
// Reads a package's content from its folder.
bool vr_project_read_package(const vr_project *project, vr_package *package, vr_error *error);

const vr_package *vr_project_package(const vr_project *project, vr_text name);
// Fails if a folder of the package, which is empty or ends in a slash, holds something that `use "name"`
// could mean as well as the dependency.
bool vr_project_refuse_shadow(const vr_project *project, const vr_package *package, vr_text folder,
                              const vr_package *dependency, vr_error *error);
// Fails unless the file at `real` belongs to the top pack. `path` is how the user knows it.
bool vr_project_require_inside(const vr_project *project, const char *path, const char *real,
                               vr_error *error);

#endif
