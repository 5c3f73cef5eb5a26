// Guesses where a long array's items begin, and starts a scanner at each of those places. See split.h.
#include "runtime/syntax/json/split.h"

#include "runtime/input/bytes.h"
#include "runtime/input/stream.h"

enum {
  STREAM_RANGE = 512 << 10, // it is still in the processor's cache when it is parsed
  SEARCHES_A_CUT = 4,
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
  if (ranges->has_mark) ranges->can_seek = false;
  vr_json_split split = {.input = ranges->input, .options = request->options, .ranges = ranges};
  return request->scan(&split, sink, error);
}

vr_read_status vr_json_scan_split(const vr_input *input, vr_json_options options, vr_json_scan *scan,
                                  vr_sink *sink, vr_error *error) {
  return vr_scan_split(input, scan_once, &(scan_request){options, scan}, sink, error);
}

// Moves back over spaces and then `mark`, if that is what comes before `*at`.
static bool follows(const char *text, size_t *at, char mark) {
  while (*at > 0 && (uint8_t)text[*at - 1] <= ' ')
    --*at;
  return *at > 0 && text[--*at] == mark;
}

// The first place in the text that looks like the start of an item, or 0.
static size_t find_item_in(const vr_json_split *split, vr_text text) {
  vr_error ignored;
  vr_json_options options = split->options;
  options.step = PROBE_STEP;
  for (size_t at = 0; at < text.len; at++) {
    size_t before = at;
    if (text.ptr[at] != '{' || !follows(text.ptr, &before, ',') || !follows(text.ptr, &before, '}')) continue;
    vr_json *json = vr_json_open_text(vr_text_slice(text, at, text.len), "", options, &ignored);
    bool is_item = split->resembles(split->context, json) && !json->failed;
    if (vr_json_close(json, is_item)) return at;
  }
  return 0;
}

typedef struct {
  const vr_json_split *split;
  vr_bytes bytes;
  char *window;
} search;

// The same, soon after an offset in the file.
static uint64_t find_item(void *context, uint64_t offset) {
  search *s = context;
  vr_error ignored;
  size_t size = 0;
  seek(&s->bytes, offset);
  if (!vr_bytes_read(&s->bytes, s->window, VR_SHORTEST_RANGE, &size, &ignored)) return 0;
  size_t at = find_item_in(s->split, (vr_text){s->window, size});
  return at ? offset + at : 0;
}

// Other members may follow the array, so a binary search finds a place shortly before its last item.
static uint64_t find_end(search *s, uint64_t low, uint64_t high) {
  while (high > low && high - low > VR_SHORTEST_RANGE) {
    uint64_t middle = low + ((high - low) / 2);
    *(find_item(s, middle) ? &low : &high) = middle;
  }
  return low;
}

static size_t plan_in_file(const vr_json_split *split, uint64_t start) {
  search s = {split, open_bytes(split->input), vr_alloc(VR_SHORTEST_RANGE, 1)};
  uint64_t span = 0;
  if (find_item(&s, start + VR_SHORTEST_RANGE)) span = find_end(&s, start, split->input->size) - start;
  size_t parts = vr_split_plan(split->ranges, start, span, find_item, &s);
  free(s.window);
  vr_bytes_close(&s.bytes);
  return parts;
}

size_t vr_json_plan(vr_json_split *split, vr_json *json, vr_json_resembles *resembles, void *context) {
  if (split->ranges->threads < 2 || json->failed) return 0;
  if (split->plans > FREE_PLANS + (vr_json_offset(json) / VR_SHORTEST_RANGE)) return 0;
  split->plans++;
  split->resembles = resembles;
  split->context = context;
  if (split->ranges->can_seek) return plan_in_file(split, vr_json_offset(json));
  vr_json_refill(json); // The array's first item may lie beyond the window.
  split->offset = vr_json_offset(json);
  split->stream = vr_json_take_stream(json);
  return split->stream ? split->ranges->threads : 0;
}

static bool read_bytes(void *context, void *buffer, size_t size, size_t *got, vr_error *error) {
  return vr_bytes_read(context, buffer, size, got, error);
}

static void close_bytes(void *context) {
  vr_bytes_close(context);
  free(context);
}

// The options of a scanner that starts at an item.
static vr_json_options options_at(const vr_json_split *split, uint64_t offset) {
  vr_json_options options = split->options;
  options.offset = offset;
  options.allow_open_array &= strlen(options.inside) == 1;
  return options;
}

// A scanner from an item to the end of the file.
static vr_json *open_at(const vr_json_split *split, uint64_t offset, vr_error *error) {
  vr_bytes *bytes = vr_alloc(1, sizeof *bytes);
  *bytes = open_bytes(split->input);
  seek(bytes, offset);
  vr_json_source source = {split->input->shown, bytes, read_bytes, close_bytes};
  return vr_json_open_source(source, options_at(split, offset), error);
}

// The range that a part has cut off the stream.
typedef struct {
  char *text;  // it ends with the `{` that begins the next range
  size_t size; // 0 for the last range, which is read straight from the stream
  uint64_t offset;
} cut_range;

typedef struct {
  vr_json_split *split;
  vr_json *first, *last; // the scanners of those ranges
  vr_error last_error;
  cut_range *cuts;    // one for each part
  bool is_unreadable; // the stream failed
  vr_json_range_reader *read;
  void *context;
} shared_array;

static vr_range_status read_range(const shared_array *array, size_t part, vr_sink *sink,
                                  vr_json_range range) {
  bool ok = array->read(array->context, part, sink, &range) && (range.stop == UINT64_MAX || range.met_stop);
  if (range.json->failed) return VR_RANGE_DAMAGED;
  return ok ? VR_RANGE_OK : VR_RANGE_UNFIT;
}

static vr_range_status read_planned_range(void *context, size_t index, size_t part, vr_sink *sink) {
  const shared_array *array = context;
  const uint64_t *starts = array->split->ranges->starts.items;
  if (index + 1 == array->split->ranges->starts.count)
    return read_range(array, part, sink, vr_json_rest(array->last));
  vr_error ignored;
  vr_json *json = index > 0 ? open_at(array->split, starts[index], &ignored) : array->first;
  vr_range_status status =
      read_range(array, part, sink, (vr_json_range){.json = json, .stop = starts[index + 1]});
  if (index > 0) vr_json_close(json, true);
  return status;
}

static bool share_file(shared_array *array, vr_sink *sink) {
  vr_split *ranges = array->split->ranges;
  array->last = open_at(array->split, ranges->starts.items[ranges->starts.count - 1], &array->last_error);
  return vr_split_share(ranges, sink, read_planned_range, array) == ranges->starts.count;
}

// A place near the end of a full range that looks like the start of an item, or 0.
static size_t find_late_item(const vr_json_split *split, const char *text) {
  for (size_t i = 1; i <= SEARCHES_A_CUT; i++) {
    size_t from = STREAM_RANGE - (i * VR_SHORTEST_RANGE);
    size_t at = find_item_in(split, (vr_text){text + from, VR_SHORTEST_RANGE});
    if (at) return from + at;
  }
  return 0;
}

// Where no item is found, the array has probably ended, so the last range takes all that is left.
static bool cut_stream(void *context, size_t part) {
  shared_array *array = context;
  vr_json_split *split = array->split;
  if (array->last || array->is_unreadable) return false;
  cut_range *cut = &array->cuts[part];
  if (!cut->text) cut->text = vr_resize(NULL, STREAM_RANGE, 1);
  size_t got = 0;
  array->is_unreadable = !vr_stream_read(split->stream, cut->text, STREAM_RANGE, &got, &array->last_error);
  if (array->is_unreadable) return false;
  size_t next = got == STREAM_RANGE ? find_late_item(split, cut->text) : 0;
  vr_stream_unread(split->stream, (vr_text){cut->text + next, got - next});
  cut->size = next ? next + 1 : 0;
  cut->offset = split->offset;
  split->offset += next;
  if (next) return true;
  vr_stream_set_shared(split->stream, false);
  array->last = vr_json_open_stream(split->stream, split->input->shown, options_at(split, split->offset),
                                    &array->last_error);
  return true;
}

static vr_range_status read_cut_range(void *context, size_t index, size_t part, vr_sink *sink) {
  (void)index;
  const shared_array *array = context;
  const cut_range *cut = &array->cuts[part];
  if (cut->size == 0) return read_range(array, part, sink, vr_json_rest(array->last));
  vr_error ignored;
  vr_json *json =
      vr_json_open_text((vr_text){cut->text, cut->size}, "", options_at(array->split, cut->offset), &ignored);
  vr_range_status status =
      read_range(array, part, sink, (vr_json_range){.json = json, .stop = cut->offset + cut->size - 1});
  vr_json_close(json, true);
  return status;
}

static bool share_stream(shared_array *array, vr_sink *sink) {
  vr_json_split *split = array->split;
  array->cuts = vr_alloc(split->ranges->threads, sizeof *array->cuts);
  vr_stream_set_shared(split->stream, true);
  bool ok = vr_split_share_stream(split->ranges, sink, cut_stream, read_cut_range, array);
  for (size_t i = 0; i < split->ranges->threads; i++)
    free(array->cuts[i].text);
  free(array->cuts);
  if (!array->last) vr_stream_close(split->stream);
  split->stream = NULL;
  return ok && !array->is_unreadable;
}

void vr_json_share(vr_json_split *split, vr_json *json, vr_sink *sink, vr_json_range_reader *read,
                   void *context) {
  shared_array array = {.split = split, .first = json, .read = read, .context = context};
  if (split->stream ? share_stream(&array, sink) : share_file(&array, sink))
    vr_json_swap(json, array.last);
  else
    vr_json_fail(json, 0, "the array cannot be read in parts");
  if (array.last) vr_json_close(array.last, true);
}
