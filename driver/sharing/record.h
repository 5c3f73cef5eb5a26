// What a compiled pack keeps of its manifest: enough for --list, and to compile it again with no other file.
#ifndef VR_SHARING_RECORD_H
#define VR_SHARING_RECORD_H

#include "driver/sharing/project.h"

// It travels as the pack's last source, under this name.
#define VR_RECORD_SOURCE "<manifest>"

typedef struct {
  const char *name, *version;
  const char *about; // the description of the top pack, or the origin of a dependency
} vr_recorded_pack;

// `use "path"` in the source `from` brought the source `to`.
typedef struct {
  const char *from, *path, *to;
} vr_recorded_use;

// In an arena. All zeroes is that of a pack with no manifest.
typedef struct {
  VR_ARRAY(vr_recorded_pack) packs; // the top one comes first
  VR_ARRAY(vr_recorded_use) uses;   // those that lead into a dependency
} vr_pack_record;

void vr_pack_record_project(vr_pack_record *record, const vr_project *project);
void vr_pack_record_print(vr_buffer *out, const vr_pack_record *record);
// `path` is for the error.
bool vr_pack_record_parse(vr_pack_record *record, const char *path, vr_text text, vr_arena *arena,
                          vr_error *error);
// The pack's name and version, and its dependencies, for people.
void vr_pack_record_describe(vr_buffer *out, const vr_pack_record *record);

#endif
