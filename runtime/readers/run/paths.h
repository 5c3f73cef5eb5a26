// What a file's name says about it. Each function takes a path, and looks at its last part.
#ifndef VR_READERS_RUN_PATHS_H
#define VR_READERS_RUN_PATHS_H

#include "runtime/readers/reader.h"

vr_text vr_base_name(const char *path);
// The name less the endings that compressors and archivers add: `a.db` for `out/a.db.tar.xz`.
vr_text vr_inner_name(const char *path);

// Whether the inner name has this ending, in any letter case.
bool vr_named_with(const char *path, const char *ending);
// It ends as traces and test reports do, whatever program wrote it.
bool vr_named_as_output(const char *path);
// The same, or as tables do. Such a file may be empty, but its compression must be sound.
bool vr_named_as_data(const char *path);
bool vr_named_as_log(const char *path);
// One of the files that SQLite keeps beside a database.
bool vr_named_as_side_file(const char *path);
// A library, source or settings file, which nobody would take for a trace or a log.
bool vr_named_as_no_output(const char *path);
// The first reader that expects a file of this name to be its own, or NULL.
const vr_reader *vr_promised_reader(const char *path);

#endif
