// Finds or makes a plain file that holds all of a SQLite database, without touching the input or its folder.
#ifndef VR_SQLITE_FILE_H
#define VR_SQLITE_FILE_H

#include "runtime/input/input.h"

#include <sys/stat.h>

typedef struct {
  vr_arena arena;
  const vr_input *input;
  const char *original;       // the input, with links resolved
  const char *wal;            // where its write-ahead log would be
  const char *path;           // to open as immutable: the original, or a private copy
  const char *folder;         // holds the private copy, until vr_sqlite_file_unlink()
  int descriptor;             // of `path`, for reading its pages; or -1
  uint64_t size;              // of `path`
  struct stat seen, wal_seen; // the input and its write-ahead log, before anything was read
} vr_sqlite_file;

// Fails if the file is cut short or was left in the middle of a write. Close it whatever the result.
bool vr_sqlite_file_open(vr_sqlite_file *file, const vr_input *input, vr_error *error);
// Once `path` is open, a private copy needs no name.
void vr_sqlite_file_unlink(vr_sqlite_file *file);
// Nothing locks the input, so what was read from it counts only if this holds afterwards.
bool vr_sqlite_file_unchanged(const vr_sqlite_file *file, vr_error *error);
void vr_sqlite_file_close(vr_sqlite_file *file);

#endif
