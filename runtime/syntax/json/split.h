// Reads one long array of objects on several threads, as runtime/sink/split.h describes. A boundary is
// guessed where `},{` is followed by something that resembles an item.
#ifndef VR_JSON_SPLIT_H
#define VR_JSON_SPLIT_H

#include "runtime/sink/split.h"
#include "runtime/syntax/json/json.h"

// Reads an object, and says whether it looks like an item of the array. It may be called while other threads
// read ranges, but never on two threads at once.
typedef bool vr_json_resembles(void *context, vr_json *json);

// One pass over a file.
typedef struct {
  const vr_input *input;
  vr_json_options options; // as the file was opened; the reader keeps `inside` true of the array to be shared
  vr_split *ranges;
  size_t plans; // how often ranges have been planned
  // Of the last plan.
  vr_json_resembles *resembles;
  void *context;
  struct vr_stream *stream; // the rest of the text, if the ranges are to be cut from that
  uint64_t offset;          // of the stream's next byte
} vr_json_split;

// As vr_scan_split().
typedef vr_read_status vr_json_scan(vr_json_split *split, vr_sink *sink, vr_error *error);
vr_read_status vr_json_scan_split(const vr_input *input, vr_json_options options, vr_json_scan *scan,
                                  vr_sink *sink, vr_error *error);

// Plans the ranges of the array that `json` has just entered. Gives how many parts will share them, or 0 if
// the caller is to read the array itself. Otherwise it must call vr_json_share() next.
size_t vr_json_plan(vr_json_split *split, vr_json *json, vr_json_resembles *resembles, void *context);

// The items from where the scanner stands, up to the one at `stop` or the array's end.
typedef struct {
  vr_json *json;
  uint64_t stop;
  bool met_stop;
} vr_json_range;

static inline vr_json_range vr_json_rest(vr_json *json) {
  return (vr_json_range){.json = json, .stop = UINT64_MAX};
}

static inline bool vr_json_next_in(vr_json_range *range) {
  if (!vr_json_next_item(range->json)) return false;
  uint64_t offset = vr_json_offset(range->json);
  range->met_stop = offset == range->stop;
  return offset < range->stop;
}

// Reads a range. Each part gets its ranges in file order. False if it cannot be read apart from the others.
typedef bool vr_json_range_reader(void *context, size_t part, vr_sink *sink, vr_json_range *range);
// Reads the planned ranges. Afterwards `json` has left the array, or has failed.
void vr_json_share(vr_json_split *split, vr_json *json, vr_sink *sink, vr_json_range_reader *read,
                   void *context);

#endif
