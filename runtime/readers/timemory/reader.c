// Sends the rows of timemory's tables, and leaves out those that another file of the run holds in more
// detail.
#include "base/keys.h"
#include "runtime/input/file_names.h"
#include "runtime/input/stream.h"
#include "runtime/readers/timemory/profile.h"

#include <inttypes.h>
#include <math.h>

// A summary by which a printed table is matched with a saved one, although the printed numbers are rounded.
// `shape` is a hash of all that is not rounded.
typedef struct {
  uint64_t shape;
  double total, rounding;
} digest;

// The rows of one table that belong to one rank.
typedef struct {
  int64_t rank;
  digest digest;
  size_t index; // among the file's rank groups, which are its processes in the survey
} rank_group;

typedef struct {
  VR_ARRAY(rank_group *) all;
  vr_map by_rank;
  vr_arena arena;
} rank_groups;

static void free_groups(rank_groups *list) {
  vr_map_free(&list->by_rank);
  vr_arena_free(&list->arena);
}

static rank_group *group_of(rank_groups *list, int64_t rank) {
  // Rows with no rank go with rank 0, as they do in key_of().
  uint64_t key = rank > 0 ? (uint64_t)rank : 0;
  rank_group *found = vr_map_find_id(&list->by_rank, key);
  if (found) return found;
  found = vr_arena_copy(&list->arena, &(rank_group){.rank = rank}, sizeof *found);
  vr_map_add_id(&list->by_rank, key, found);
  VR_APPEND(&list->arena, list->all, found);
  return found;
}

// Groups a table's rows by rank. `count` is how many groups the earlier tables have, and is kept up to date.
static rank_groups group_by_rank(const vr_tm_table *table, size_t *count) {
  rank_groups list = {0};
  if (table->rows.count == 0) group_of(&list, -1);
  for (size_t i = 0; i < table->rows.count; i++) {
    const vr_tm_row *row = &table->rows.items[i];
    digest *summary = &group_of(&list, row->rank)->digest;
    summary->shape = vr_hash_mix(summary->shape, vr_text_hash(table->printed_metric));
    summary->shape = vr_hash_mix(summary->shape, vr_text_hash(row->label));
    summary->shape = vr_hash_mix(summary->shape, vr_value_hash(row->thread));
    summary->shape = vr_hash_mix(summary->shape, vr_value_hash(row->count));
    if (!vr_is_absent(row->sum)) summary->total += row->sum.f;
    summary->rounding += row->rounding / 2;
  }
  for (size_t i = 0; i < list.all.count; i++)
    list.all.items[i]->index = (*count)++;
  return list;
}

static void free_profile(vr_tm_profile *profile) {
  for (size_t i = 0; i < profile->tables.count; i++)
    free(profile->tables.items[i].rows.items);
  free(profile->tables.items);
  vr_arena_free(&profile->arena);
}

static bool read_file(const vr_input *input, vr_tm_profile *profile, vr_error *error) {
  vr_stream *stream = vr_stream_open(input, VR_STREAM_TEXT, error);
  if (!stream) return false;
  char start[4096];
  size_t got = 0;
  bool ok = vr_stream_read(stream, start, sizeof start, &got, error);
  vr_stream_close(stream);
  if (!ok) return false;
  if (vr_tm_is_json(input, (vr_text){start, got})) return vr_tm_read_json(input, profile, error);
  if (!vr_tm_read_text(input, profile, error)) return false;
  return profile->tables.count ||
         VR_FAIL(error, "%s: line 1: the timemory table is cut short before its header ends", input->shown);
}

static bool recognise(const vr_input *input, const vr_head *head) {
  if (vr_tm_is_json(input, head->text)) return true;
  return !vr_named_as_log(input->shown) && vr_tm_begins_with_table(head->text);
}

// Returns `wall_clock-7` for `out/wall_clock-7.tree.json.gz`.
static vr_text stem_of(const vr_input *input) {
  static const char *const endings[] = {".txt", ".json", ".tree"};
  vr_text stem = vr_inner_name(input->relative);
  for (size_t i = 0; i < VR_COUNT(endings); i++)
    if (vr_text_ends(stem, endings[i])) stem.len -= strlen(endings[i]);
  return stem;
}

// The files of one process lie in one folder, and their names end in the same pid or rank.
static vr_text key_of(const vr_input *input, int64_t rank, vr_arena *arena) {
  vr_text folder = {input->relative, strlen(input->relative) - vr_base_name(input->relative).len};
  vr_text stem = stem_of(input);
  size_t at = stem.len;
  while (at > 0 && vr_is_digit(stem.ptr[at - 1]))
    at--;
  vr_text number = vr_text_slice(stem, at > 0 && stem.ptr[at - 1] == '-' ? at : stem.len, stem.len);
  return vr_text_format(arena, "%.*s%.*s %" PRId64, VR_SHOW(folder), VR_SHOW(number), rank < 0 ? 0 : rank);
}

typedef struct {
  vr_text metric;
  size_t tables; // so far
} metric_count;

static vr_text part_of(const vr_input *input, vr_text metric, vr_map *counts, vr_arena *arena) {
  metric_count *count = vr_map_find_text(counts, metric);
  if (!count) {
    count = vr_arena_copy(arena, &(metric_count){metric, 0}, sizeof *count);
    vr_map_add_text(counts, count);
  }
  return vr_text_format(arena, "%.*s/%.*s/%zu", VR_SHOW(stem_of(input)), VR_SHOW(metric), count->tables++);
}

static bool survey(const vr_input *input, vr_survey *result, vr_error *error) {
  vr_tm_profile profile = {0};
  bool ok = read_file(input, &profile, error);
  size_t count = 0;
  vr_map metrics = {0};
  for (size_t i = 0; ok && i < profile.tables.count; i++) {
    rank_groups list = group_by_rank(&profile.tables.items[i], &count);
    vr_text part = part_of(input, profile.tables.items[i].printed_metric, &metrics, result->arena);
    for (size_t j = 0; j < list.all.count; j++) {
      const rank_group *one = list.all.items[j];
      VR_PUSH(result->processes,
              (vr_process){.key = key_of(input, one->rank, result->arena),
                           .part = part,
                           .rank = one->rank,
                           .loss = profile.tables.items[i].form,
                           .digest = vr_survey_digest(result, &one->digest, sizeof(digest))});
    }
    free_groups(&list);
  }
  vr_map_free(&metrics);
  free_profile(&profile);
  return ok;
}

static bool is_saved(const vr_sink *sink, const digest *printed) {
  const double tolerance = 1e-12; // for the error of adding floats
  for (size_t i = 0; vr_sink_saved(sink, i); i++) {
    const digest *saved = (const digest *)vr_sink_saved(sink, i)->digest.ptr;
    if (saved->shape == printed->shape &&
        fabs(saved->total - printed->total) <= printed->rounding + fabs(printed->total) * tolerance)
      return true;
  }
  return false;
}

static void emit(vr_sink *sink, const vr_tm_table *table, const vr_tm_row *from) {
  vr_value *row = vr_sink_row(sink, VR_T_PROFILE);
  vr_text metric = from->metric.len ? from->metric : table->metric;
  if (metric.len) row[VR_F_METRIC] = vr_sink_name(sink, metric);
  row[VR_F_LABEL] = vr_sink_name(sink, from->label);
  const struct {
    vr_field field;
    vr_value value;
  } numbers[] = {{VR_F_THREAD, from->thread}, {VR_F_DEPTH, from->depth}, {VR_F_COUNT, from->count},
                 {VR_F_SUM, from->sum},       {VR_F_MEAN, from->mean},   {VR_F_MIN, from->min},
                 {VR_F_MAX, from->max}};
  for (size_t i = 0; i < VR_COUNT(numbers); i++)
    if (!vr_is_absent(numbers[i].value)) row[numbers[i].field] = numbers[i].value;
  vr_sink_emit(sink, VR_T_PROFILE, table->form == VR_TM_TEXT ? "line" : "entry", from->record);
}

static void emit_table(vr_sink *sink, const vr_tm_table *table, bool in_log, size_t *count) {
  rank_groups list = group_by_rank(table, count);
  bool is_new = false;
  for (size_t i = 0; i < table->rows.count; i++) {
    const vr_tm_row *row = &table->rows.items[i];
    if (i == 0 || row->rank != row[-1].rank) {
      const rank_group *own = group_of(&list, row->rank);
      if (in_log) vr_sink_log_rank(sink, own->rank);
      is_new = in_log ? !is_saved(sink, &own->digest) : vr_sink_process(sink, own->index);
    }
    if (is_new) emit(sink, table, row);
  }
  free_groups(&list);
}

static vr_read_status scan_as(const vr_input *input, bool in_log, vr_sink *sink, vr_error *error) {
  vr_tm_profile profile = {0};
  bool ok = in_log ? vr_tm_read_text(input, &profile, error) : read_file(input, &profile, error);
  if (ok && (profile.tables.count || !in_log)) {
    vr_sink_carries(sink, VR_T_PROFILE, vr_table_about(VR_T_PROFILE)->fields);
    vr_sink_recorded(sink, VR_T_PROFILE);
  }
  size_t count = 0;
  for (size_t i = 0; ok && vr_sink_projects(sink, VR_T_PROFILE) && i < profile.tables.count; i++)
    emit_table(sink, &profile.tables.items[i], in_log, &count);
  free_profile(&profile);
  return ok ? VR_READ_OK : VR_READ_DAMAGED;
}

static vr_read_status scan(const vr_input *input, vr_sink *sink, vr_error *error) {
  return scan_as(input, false, sink, error);
}

static vr_read_status scan_log(const vr_input *input, vr_sink *sink, vr_error *error) {
  return scan_as(input, true, sink, error);
}

const vr_reader vr_timemory_reader = {
    .name = "timemory",
    .recognise = recognise,
    .survey = survey,
    .scan = scan,
    .log_tables = VR_TABLE_BIT(VR_T_PROFILE),
    .scan_log = scan_log,
};
