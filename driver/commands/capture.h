// Writes what commands print to a file, in whole lines. A second file has a byte for each of those lines,
// which says the stream that it came from.
#ifndef VR_COMMANDS_CAPTURE_H
#define VR_COMMANDS_CAPTURE_H

#include "driver/commands/exec.h"
#include "runtime/run/run.h"

// The most bytes of output that a failure shows.
enum { VR_TAIL_SIZE = 1500 };

typedef struct vr_capture {
  const char *path, *streams_path;
  uint64_t size;
  vr_buffer unfinished[VR_CHANNEL_COUNT]; // each stream's last line, until its end comes
  bool is_mid_line;                       // the file ends inside a line, which was too long to hold back
  vr_channel last_channel;
  int file, streams; // open only while a command runs
} vr_capture;

// Names both files, and touches neither.
void vr_capture_name(vr_capture *capture, const char *folder, vr_arena *arena);
// Makes both files, empty, in the folder.
bool vr_capture_create(vr_capture *capture, const char *folder, vr_arena *arena, vr_error *error);
// Like vr_exec_run(), adding the output to the files.
bool vr_capture_run(vr_capture *capture, const vr_exec *exec, vr_ending *ending, vr_error *error);
// Adds the last lines of what came after the file had the size `from`, as vr_add_last_lines() does.
void vr_capture_tail(const vr_capture *capture, uint64_t from, vr_buffer *out);
// Makes it the run's `output`.
void vr_capture_add_to_run(const vr_capture *capture, vr_run *run);

// Continues a sentence about a failure with the last few lines of the output, if it has any.
void vr_add_last_lines(vr_buffer *out, vr_text output);

#endif
