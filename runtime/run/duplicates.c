// Sorts a run's files by their contents, and decides which of each group of identical ones are copies.
//
// Two processes never write the same trace, since it holds their times. They may well print the same log, so
// identical logs are two if their paths differ in a number, as `rank0.log` and `rank1.log` do.
#include "runtime/run/duplicates.h"

#include "base/map.h"
#include "runtime/input/bytes.h"
#include "runtime/input/file_names.h"
#include "runtime/input/stream.h"
#include "runtime/mpi/group.h"
#include "runtime/run/identify.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct {
  vr_input *input;
  uint64_t head_hash; // of its first bytes, which tell nearly all files apart
  int64_t rank;       // that its path gives, or -1
  size_t neighbours;  // files of its format in its folder; for a log, identical ones with as many numbers in
                      // their paths
  vr_error *failure;  // shared by all, since a sort's comparison cannot return one
} candidate;

enum { PIECE_SIZE = 64 << 10 };

// Damage is left for the file's reader to report.
static bool hash_head(void *candidates, size_t index, vr_error *error) {
  candidate *file = (candidate *)candidates + index;
  size_t got = 0;
  char *head = vr_resize(NULL, PIECE_SIZE, 1);
  vr_stream *stream = vr_stream_open(file->input, VR_STREAM_BYTES, error);
  bool ok = stream && vr_stream_read(stream, head, PIECE_SIZE, &got, error);
  file->head_hash = ok ? vr_text_hash((vr_text){head, got}) : 0;
  vr_stream_close(stream);
  free(head);
  return ok || !vr_is_read_failure(error);
}

static void encode_hash(void *candidates, size_t index, vr_buffer *out) {
  vr_encode_varint(out, ((const candidate *)candidates)[index].head_hash);
}

static void decode_hash(void *candidates, size_t index, vr_decoder *in) {
  ((candidate *)candidates)[index].head_hash = vr_decode_varint(in);
}

int vr_compare_contents(const vr_input *a, const vr_input *b, vr_error *failure) {
  vr_error errors[2];
  vr_stream *one = vr_stream_open(a, VR_STREAM_BYTES, &errors[0]);
  vr_stream *other = vr_stream_open(b, VR_STREAM_BYTES, &errors[1]);
  char *pieces = vr_alloc(2, PIECE_SIZE);
  int order = 0;
  for (size_t got = PIECE_SIZE, other_got = 0; order == 0 && got == PIECE_SIZE;) {
    bool has_one = one && vr_stream_read(one, pieces, PIECE_SIZE, &got, &errors[0]);
    bool has_other = other && vr_stream_read(other, pieces + PIECE_SIZE, PIECE_SIZE, &other_got, &errors[1]);
    if (!has_one && vr_is_read_failure(&errors[0])) *failure = errors[0];
    if (!has_other && vr_is_read_failure(&errors[1])) *failure = errors[1];
    if (has_one && has_other)
      order = vr_text_compare((vr_text){pieces, got}, (vr_text){pieces + PIECE_SIZE, other_got});
    else
      order = has_one != has_other ? VR_ORDER(has_one, has_other) : VR_ORDER(a, b);
  }
  free(pieces);
  vr_stream_close(one);
  vr_stream_close(other);
  return order;
}

static int by_contents(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  return a->head_hash != b->head_hash ? VR_ORDER(a->head_hash, b->head_hash)
                                      : vr_compare_contents(a->input, b->input, a->failure);
}

// Ranks files by how much vrule reads from them. A log ranks above a file with a reader of console output,
// because those readers search logs too.
static int usefulness(const vr_input *input) {
  if (input->reader && !input->reader->scan_log) return 3;
  return input->is_log ? 2 : input->reader != NULL;
}

// The likeliest original comes first. It matters which is read, since a name may give the rank, or tie a CSV
// file to the rest of its set.
static int by_preference(const void *left, const void *right) {
  const candidate *a = left;
  const candidate *b = right;
  const int orders[] = {
      VR_ORDER(b->input->is_output, a->input->is_output),
      VR_ORDER(usefulness(b->input), usefulness(a->input)),
      VR_ORDER(b->rank >= 0, a->rank >= 0),
      VR_ORDER(vr_promised_reader(b->input->shown) != NULL, vr_promised_reader(a->input->shown) != NULL),
      VR_ORDER(b->neighbours, a->neighbours),
      VR_ORDER(strlen(a->input->shown), strlen(b->input->shown)),
  };
  for (size_t i = 0; i < VR_COUNT(orders); i++)
    if (orders[i]) return orders[i];
  return VR_ORDER(a->input, b->input);
}

static vr_text folder_of(const vr_input *input) {
  return (vr_text){input->shown, strlen(input->shown) - vr_base_name(input->shown).len};
}

static size_t count_in_folder(const vr_run *run, const vr_input *input) {
  size_t count = 0;
  for (size_t i = 0; i < run->inputs.count; i++)
    count += run->inputs.items[i].reader == input->reader &&
             vr_text_equal(folder_of(&run->inputs.items[i]), folder_of(input));
  return count;
}

// The numbers in a path, except those in brackets, as in `run (1).log`, which number its copies.
typedef struct {
  size_t count;
  uint64_t hash;
} numbers;

static numbers numbers_in(vr_text path) {
  numbers found = {0};
  for (size_t i = 0; i < path.len; i++) {
    if (path.ptr[i] == '(') {
      while (i + 1 < path.len && vr_is_digit(path.ptr[i + 1]))
        i++;
      continue;
    }
    if (!vr_is_digit(path.ptr[i])) continue;
    found.count += i == 0 || !vr_is_digit(path.ptr[i - 1]);
    found.hash = vr_hash_mix(found.hash, found.count << 8U | (uint8_t)path.ptr[i]);
  }
  return found;
}

// Whether the file only accompanies a trace, and holds nothing that would differ between two processes: a
// list of files or of a machine's GPUs, or the header of an empty table.
static bool is_companion(const vr_input *input) {
  return input->reader &&
         (input->reader->why_no_run ||
          (input->reader->format == VR_FORMAT_ROCPROF_CSV &&
           (input->is_one_line || vr_text_contains(vr_base_name(input->shown), "agent_info"))));
}

// Whether all the files that this one accompanies are copies. Their names begin as its own does.
static bool is_orphan(const vr_run *run, const vr_input *companion) {
  size_t length = vr_text_find(vr_base_name(companion->shown), VR_TEXT_OF("agent_info"));
  length = folder_of(companion).len + (length == SIZE_MAX ? 0 : length);
  bool has_copy = false;
  for (size_t i = 0; i < run->inputs.count; i++) {
    const vr_input *other = &run->inputs.items[i];
    if (is_companion(other) || strncmp(other->shown, companion->shown, length) != 0) continue;
    if (other->reader == companion->reader) return false;
    has_copy = has_copy || other->original;
  }
  return has_copy;
}

static bool is_trace(const vr_input *input) {
  return input->reader && input->reader->format != VR_FORMAT_NONE && !is_companion(input);
}

// Whether two processes could write this same file. A profile may hold only counts or sizes, but traces and
// reports hold times.
static bool may_be_written_twice(const vr_input *input) {
  return !input->reader || input->is_log || (input->reader->log_tables & VR_TABLE_BIT(VR_T_PROFILE));
}

// Identical files count once if this gives them the same number. `first` is the likeliest original of them
// all.
static uint64_t identity_of(const vr_run *run, const candidate *file, const candidate *first) {
  const vr_input *input = file->input;
  if (is_companion(input))
    return vr_text_hash(vr_inner_path(is_orphan(run, input) ? first->input->shown : input->shown));
  if (is_trace(input)) return 0;
  if (file->rank >= 0) return (uint64_t)file->rank;
  if (first->rank >= 0) return (uint64_t)first->rank;
  if (!may_be_written_twice(input)) return 0;
  // A path with more numbers than usual, or fewer, as in `backup2/job-1.out`, is that of a copy.
  numbers own = numbers_in(vr_inner_path(input->shown));
  numbers usual = numbers_in(vr_inner_path(first->input->shown));
  return own.count == usual.count ? own.hash : usual.hash;
}

static bool mark_copy(vr_run *run, const candidate *copy, const candidate *original, vr_error *error) {
  vr_input *input = copy->input;
  if (is_trace(input) && copy->rank >= 0 && copy->rank != original->rank)
    return VR_FAIL(error, "%s: it is a copy of %s, so the trace of rank %" PRId64 " is missing", input->shown,
                   original->input->relative, copy->rank);
  input->original = original->input->relative;
  // A log is still read, for the rules that choose it by `file`, unless only its compression differs.
  if (vr_text_equal(vr_inner_path(input->shown), vr_inner_path(original->input->shown)))
    input->is_log = false;
  else if (input->is_log)
    return true;
  input->reader = NULL;
  input->unknown =
      vr_text_format(&run->arena, "it is a copy of %s, which is read in its place", input->original).ptr;
  return true;
}

static void count_neighbours(const vr_run *run, candidate *group, size_t count) {
  size_t alike[16] = {0}; // by how many numbers a path has
  for (size_t i = 0; i < count; i++)
    alike[numbers_in(vr_inner_path(group[i].input->shown)).count % VR_COUNT(alike)]++;
  for (size_t i = 0; i < count; i++) {
    const vr_input *input = group[i].input;
    if (may_be_written_twice(input))
      group[i].neighbours = alike[numbers_in(vr_inner_path(input->shown)).count % VR_COUNT(alike)];
    else if (!is_companion(input) || !is_orphan(run, input))
      group[i].neighbours = count_in_folder(run, input);
  }
}

static bool mark_copies(vr_run *run, candidate *group, size_t count, vr_error *error) {
  count_neighbours(run, group, count);
  vr_sort(group, count, sizeof *group, by_preference);
  vr_map originals = {0}; // by identity
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    const vr_input *input = group[i].input;
    uint64_t identity = identity_of(run, &group[i], &group[0]);
    const candidate *original = vr_map_find_id(&originals, identity);
    if (!original)
      vr_map_add_id(&originals, identity, &group[i]);
    else if (!input->is_output && (!input->is_log || original->input->is_log))
      ok = mark_copy(run, &group[i], original, error);
  }
  vr_map_free(&originals);
  return ok;
}

static bool may_be_copy(vr_run *run, const vr_input *input) {
  if (input->original || input->is_alias || input->off_limits || input->size == 0) return false;
  // The rows of such a database may all be in the file beside it.
  if (input->reader && input->reader->is_sqlite)
    return access(vr_text_format(&run->arena, "%s-wal", input->path).ptr, F_OK) != 0;
  return input->reader || input->is_log || vr_named_as_data(input->shown);
}

static bool find_among(vr_run *run, bool companions, vr_error *error) {
  VR_ARRAY(candidate) files = {0};
  vr_error failure = {""};
  for (size_t i = 0; i < run->inputs.count; i++) {
    vr_input *input = &run->inputs.items[i];
    if (is_companion(input) == companions && may_be_copy(run, input))
      VR_PUSH(files, (candidate){.input = input, .rank = vr_rank_in_path(input), .failure = &failure});
  }
  vr_shared_work hashing = {hash_head, encode_hash, decode_hash, files.items};
  bool ok = files.count < 2 || vr_mpi_share_work(run, 0, files.count, hashing, error);
  if (ok) vr_sort(files.items, files.count, sizeof(candidate), by_contents);
  for (size_t start = 0, end = 1; ok && start < files.count; start = end++) {
    while (end < files.count && by_contents(&files.items[start], &files.items[end]) == 0)
      end++;
    if (end - start > 1) ok = mark_copies(run, &files.items[start], end - start, error);
  }
  free(files.items);
  if (failure.message[0]) *error = failure;
  return ok && !failure.message[0];
}

bool vr_find_copies(vr_run *run, vr_error *error) {
  return find_among(run, false, error) && find_among(run, true, error);
}
