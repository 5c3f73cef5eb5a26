// Reads one large file on several threads. The file is cut into *ranges* at guessed boundaries between its
// records, and each thread, or *part*, reads several ranges. A guess could be wrong, as when what looks like
// a boundary lies inside a string. It is confirmed when the range before it ends a record at exactly that
// place, so every byte is validated as one thread would have validated it.
//
// A plain file is cut in advance. One that is compressed can be read only from its start, so there the parts
// take turns to cut the next range off the stream.
//
// The syntax says what a boundary looks like and how a range is read: see json/split.h and csv/parts.h.
#ifndef VR_SINK_SPLIT_H
#define VR_SINK_SPLIT_H

#include "runtime/sink/sink.h"

// This is also how far a search for a boundary should look.
enum { VR_SHORTEST_RANGE = 32 << 10 };

// One pass over a file.
typedef struct {
  const vr_input *input;
  size_t threads;
  bool can_seek;             // it is UTF-8 and not compressed, so a parser can start in its middle
  bool has_mark;             // it begins with a byte-order mark, so offsets in its text are not the file's
  VR_ARRAY(uint64_t) starts; // of the ranges that were last planned, as offsets in the file
  bool was_shared;
  bool guessed_wrong; // the rows may be wrong although the file is valid, so the run has to start over
} vr_split;

// Runs a reader's scan, and makes sure that it reports the same errors as it would on one thread.
typedef vr_read_status vr_split_scan(void *context, vr_split *split, vr_sink *sink, vr_error *error);
vr_read_status vr_scan_split(const vr_input *input, vr_split_scan *scan, void *context, vr_sink *sink,
                             vr_error *error);

// Gives the first place soon after `offset` that looks like the start of a record, or 0.
typedef uint64_t vr_boundary_finder(void *context, uint64_t offset);
// Plans the ranges of the `span` bytes from `start` on; the last range may run past them. Gives how many
// parts will share them, or 0 if the caller is to read on by itself.
size_t vr_split_plan(vr_split *split, uint64_t start, uint64_t span, vr_boundary_finder *find, void *context);

typedef enum {
  VR_RANGE_OK,
  VR_RANGE_DAMAGED,
  VR_RANGE_UNFIT, // it did not end where the next begins, or it cannot be read apart from the others
} vr_range_status;

// Reads the range that begins at `starts[range]`. Each part gets its ranges in file order.
typedef vr_range_status vr_range_reader(void *context, size_t range, size_t part, vr_sink *sink);
// Reads the planned ranges. Gives the index of the first that was not OK, or their count. In the first case
// the scan must fail, with any message.
size_t vr_split_share(vr_split *split, vr_sink *sink, vr_range_reader *read, void *context);

// Cuts off the next range, for this part to read. False if the last has been cut. Calls never overlap.
typedef bool vr_range_cutter(void *context, size_t part);
// As vr_split_share(), with a part for each thread and no plan. Gives whether all ranges were OK.
bool vr_split_share_stream(vr_split *split, vr_sink *sink, vr_range_cutter *cut, vr_range_reader *read,
                           void *context);

#endif
