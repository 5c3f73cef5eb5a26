// Guesses where a long array's items begin, and starts a scanner at each of those places. See split.h.
#include "runtime/syntax/json/split.h"

#include "runtime/input/bytes.h"

enum {
  PROBE_STEP = 512,
  FREE_PLANS = 64, // planning reads ahead, so a file of many short arrays must not plan for each
};

// If the file cannot be opened, the first read fails.
static vr_bytes open_bytes(const vr_input *input) {
  vr_bytes bytes;
  vr_error ignored;
  if (!vr_bytes_open(&bytes, input, VR_SHORTEST_RANGE, &ignored)) {
    vr_bytes_close(&bytes);
    bytes = (vr_bytes){.shown = input->shown, .descriptor = -1};
  }
  return bytes;
}

static void seek(vr_bytes *bytes, uint64_t offset) {
  bytes->offset = offset;
  bytes->file_ended = false;
}

typedef struct {
  vr_json_options options;
  vr_json_scan *scan;
} scan_request;

static vr_read_status scan_once(void *context, vr_split *ranges, vr_sink *sink, vr_error *error) {
  const scan_request *request = context;
  // Boundaries are compared with the scanner's offsets, which leave out a byte-order mark.
  if (ranges->has_mark) ranges->threads = 1;
  vr_json_split split = {.input = ranges->input, .options = request->options, .ranges = ranges};
  return request->scan(&split, sink, error);
}

vr_read_status vr_json_scan_split(const vr_input *input, vr_json_options options, vr_json_scan *scan,
                                  vr_sink *sink, vr_error *error) {
  return vr_scan_split(input, scan_once, &(scan_request){options, scan}, sink, error);
}

typedef struct {
  vr_bytes bytes;
  char *window;
  vr_json_options options;
  vr_json_resembles *resembles;
  void *context;
} search;

// Moves back over spaces and then `mark`, if that is what comes before `*at`.
static bool follows(const char *text, size_t *at, char mark) {
  while (*at > 0 && (uint8_t)text[*at - 1] <= ' ')
    --*at;
  return *at > 0 && text[--*at] == mark;
}

// The first place soon after `offset` that looks like the start of an item, or 0.
static uint64_t find_item(void *context, uint64_t offset) {
  search *s = context;
  vr_error ignored;
  size_t size = 0;
  seek(&s->bytes, offset);
  if (!vr_bytes_read(&s->bytes, s->window, VR_SHORTEST_RANGE, &size, &ignored)) return 0;
  for (size_t at = 0; at < size; at++) {
    size_t before = at;
    if (s->window[at] != '{' || !follows(s->window, &before, ',') || !follows(s->window, &before, '}'))
      continue;
    vr_json *json = vr_json_open_text((vr_text){s->window + at, size - at}, "", s->options, &ignored);
    bool is_item = s->resembles(s->context, json) && !json->failed;
    if (vr_json_close(json, is_item)) return offset + at;
  }
  return 0;
}

// Other members may follow the array, so a binary search finds a place shortly before its last item.
static uint64_t find_end(search *s, uint64_t low, uint64_t high) {
  while (high > low && high - low > VR_SHORTEST_RANGE) {
    uint64_t middle = low + ((high - low) / 2);
    *(find_item(s, middle) ? &low : &high) = middle;
  }
  return low;
}

size_t vr_json_plan(vr_json_split *split, const vr_json *json, vr_json_resembles *resembles, void *context) {
  if (split->ranges->threads < 2 || json->failed) return 0;
  if (split->plans > FREE_PLANS + (vr_json_offset(json) / VR_SHORTEST_RANGE)) return 0;
  split->plans++;
  search s = {open_bytes(split->input), vr_alloc(VR_SHORTEST_RANGE, 1), split->options, resembles, context};
  s.options.step = PROBE_STEP;
  uint64_t start = vr_json_offset(json);
  uint64_t span = 0;
  if (find_item(&s, start + VR_SHORTEST_RANGE)) span = find_end(&s, start, split->input->size) - start;
  size_t parts = vr_split_plan(split->ranges, start, span, find_item, &s);
  free(s.window);
  vr_bytes_close(&s.bytes);
  return parts;
}

static bool read_bytes(void *context, void *buffer, size_t size, size_t *got, vr_error *error) {
  return vr_bytes_read(context, buffer, size, got, error);
}

static void close_bytes(void *context) {
  vr_bytes_close(context);
  free(context);
}

// A scanner from an item to the end of the file.
static vr_json *open_at(const vr_json_split *split, uint64_t offset, vr_error *error) {
  vr_bytes *bytes = vr_alloc(1, sizeof *bytes);
  *bytes = open_bytes(split->input);
  seek(bytes, offset);
  vr_json_options options = split->options;
  options.offset = offset;
  options.allow_open_array &= strlen(options.inside) == 1;
  return vr_json_open_source((vr_json_source){split->input->shown, bytes, read_bytes, close_bytes}, options,
                             error);
}

typedef struct {
  vr_json_split *split;
  vr_json *first, *last; // the scanners of those ranges
  vr_json_range_reader *read;
  void *context;
} shared_array;

static vr_range_status read_range(void *context, size_t index, size_t part, vr_sink *sink) {
  const shared_array *array = context;
  const uint64_t *starts = array->split->ranges->starts.items;
  bool is_last = index + 1 == array->split->ranges->starts.count;
  bool is_between = index > 0 && !is_last;
  vr_error ignored;
  vr_json_range range = vr_json_rest(is_last ? array->last : array->first);
  if (is_between) range.json = open_at(array->split, starts[index], &ignored);
  if (!is_last) range.stop = starts[index + 1];
  bool ok = array->read(array->context, part, sink, &range) && (is_last || range.met_stop);
  bool is_damaged = range.json->failed;
  if (is_between) vr_json_close(range.json, true);
  if (is_damaged) return VR_RANGE_DAMAGED;
  return ok ? VR_RANGE_OK : VR_RANGE_UNFIT;
}

void vr_json_share(vr_json_split *split, vr_json *json, vr_sink *sink, vr_json_range_reader *read,
                   void *context) {
  const uint64_t *starts = split->ranges->starts.items;
  size_t count = split->ranges->starts.count;
  vr_error ignored;
  shared_array array = {split, json, open_at(split, starts[count - 1], &ignored), read, context};
  size_t first_bad = vr_split_share(split->ranges, sink, read_range, &array);
  if (first_bad == count)
    vr_json_swap(json, array.last);
  else
    vr_json_fail(json, starts[first_bad], "the array cannot be read in parts from here");
  vr_json_close(array.last, true);
}
