// Decides what one file is: a trace or report with a reader, a log, an archive, or none of these.
#ifndef VR_RUN_IDENTIFY_H
#define VR_RUN_IDENTIFY_H

#include "model/codec.h"
#include "runtime/readers/reader.h"
#include "runtime/run/run.h"

// How a file came into the run. One that the user named must be readable, while a directory may hold
// anything.
typedef enum { VR_FOUND_IN_DIRECTORY, VR_GIVEN_AS_RUN, VR_GIVEN_AS_LOG } vr_arrival;

// Sets the input's `reader`, `unknown` and `packing`, and `is_log` if it is one. Fails if the file cannot be
// read, or cannot be what its name or the user says that it is.
bool vr_identify(vr_input *input, vr_arrival arrival, vr_error *error);
// Writes and reads all that vr_identify() and vr_defer_damage() set, for the other members of an MPI group.
void vr_encode_identity(vr_buffer *out, const vr_input *input);
void vr_decode_identity(vr_decoder *in, vr_arena *arena, vr_input *input);
// The first reader that expects a file of this name to be its own, or NULL.
const vr_reader *vr_promised_reader(const char *path);

#endif
