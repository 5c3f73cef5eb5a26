// Opens a run: lists its files, identifies each one, and adds the members of its archives.
#include "runtime/run/run.h"

#include "runtime/input/bytes.h"
#include "runtime/input/file_names.h"
#include "runtime/mpi/group.h"
#include "runtime/run/archive.h"
#include "runtime/run/beside.h"
#include "runtime/run/duplicates.h"
#include "runtime/run/identify.h"
#include "runtime/run/unread.h"
#include "runtime/run/walk.h"

#include <sys/stat.h>

// Calls stat() on a path that the user gave, which must lead to a file or a directory.
static bool stat_argument(const char *path, const char *shown, struct stat *status, vr_error *error) {
  bool is_stdin = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
  if (!is_stdin && stat(path, status) != 0) return vr_cannot_read(shown, error);
  if (!is_stdin && (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode))) return true;
  return VR_FAIL(
      error, "%s: a pipe or device cannot be read twice; save its contents to a file, and give that", shown);
}

static vr_input named_input(vr_run *run, const char *path, const char *shown, const struct stat *status) {
  vr_input input = {.path = vr_text_copy(&run->arena, vr_text_from(path)).ptr,
                    .shown = vr_text_copy(&run->arena, vr_text_from(shown)).ptr,
                    .size = (uint64_t)status->st_size};
  input.relative = vr_base_name(input.shown).ptr;
  return input;
}

// The input that is this very file, under whatever name, or NULL.
static vr_input *find_same_file(const vr_run *run, const struct stat *wanted) {
  for (size_t i = 0; i < run->inputs.count; i++) {
    vr_input *input = &run->inputs.items[i];
    struct stat status;
    if (input->is_alias || input->size != (uint64_t)wanted->st_size || stat(input->path, &status) != 0)
      continue;
    if (status.st_dev == wanted->st_dev && status.st_ino == wanted->st_ino) return input;
  }
  return NULL;
}

// A link's target is read under its own name, so that nothing counts twice. What the link's name promises
// must hold for the target.
static bool identify_alias(vr_run *run, const vr_input *alias, vr_error *error) {
  vr_input named = *alias;
  struct stat status;
  if (!vr_identify(&named, VR_FOUND_IN_DIRECTORY, error)) return false;
  if (!named.is_log) return true;
  if (stat(alias->path, &status) != 0) return vr_cannot_read(alias->shown, error);
  vr_input *target = find_same_file(run, &status);
  if (!target) return VR_FAIL(error, "%s: it changed while the run was being listed", alias->shown);
  target->is_log = true;
  return true;
}

static bool identify_file(void *context, size_t index, vr_error *error) {
  vr_run *run = context;
  vr_input *input = &run->inputs.items[index];
  return input->off_limits || input->is_alias || vr_identify(input, VR_FOUND_IN_DIRECTORY, error) ||
         vr_defer_damage(run, input, error);
}

static void encode_file(void *context, size_t index, vr_buffer *out) {
  vr_encode_identity(out, &((const vr_run *)context)->inputs.items[index]);
}

static void decode_file(void *context, size_t index, vr_decoder *in) {
  vr_run *run = context;
  vr_decode_identity(in, &run->arena, &run->inputs.items[index]);
}

static bool identify_from(vr_run *run, size_t first, vr_error *error) {
  bool ok = vr_mpi_share_work(run, first, run->inputs.count,
                              (vr_shared_work){identify_file, encode_file, decode_file, run}, error);
  for (size_t i = first; ok && i < run->inputs.count; i++) {
    const vr_input *input = &run->inputs.items[i];
    ok = input->off_limits || !input->is_alias || identify_alias(run, input, error);
  }
  return ok;
}

// Checkpoints, arrays and office documents are zip archives too, but they hold no trace and may be huge.
static bool should_unpack(const vr_input *input) {
  static const char *const endings[] = {".pt",  ".pth",   ".pt2",  ".ckpt", ".bin",
                                        ".npz", ".keras", ".xlsx", ".docx", ".pptx"};
  for (size_t i = 0; input->is_listed && i < VR_COUNT(endings); i++)
    if (vr_text_ends(vr_base_name(input->shown), endings[i])) return false;
  return input->packing == VR_PACKED_ARCHIVE && !vr_named_as_attributes(input->shown);
}

static bool add_members(vr_run *run, size_t first, vr_unpack_totals *totals, size_t depth, vr_error *error);

static bool unpack(vr_run *run, vr_input archive, vr_unpack_totals *totals, size_t depth, vr_error *error) {
  enum { MAX_DEPTH = 4 };
  if (depth == MAX_DEPTH)
    return VR_FAIL(error, "%s: archives are nested deeper than the limit of %d", archive.shown, MAX_DEPTH);
  size_t first = run->inputs.count;
  const char *directory = vr_archive_unpack(run, &archive, totals, error);
  // A tar file that a crash has filled with zeroes reads as an empty one.
  return directory && vr_walk_archive(run, directory, &archive, error) &&
         (run->inputs.count > first || VR_FAIL(error, "%s: the archive holds no files", archive.shown)) &&
         identify_from(run, first, error) && add_members(run, first, totals, depth + 1, error);
}

// Unpacks the archives among the inputs from `first` on. Members follow their archive, so that processes are
// still numbered in the order of their files' names.
static bool add_members(vr_run *run, size_t first, vr_unpack_totals *totals, size_t depth, vr_error *error) {
  size_t count = run->inputs.count - first;
  if (count == 0) return true;
  vr_input *inputs = vr_arena_copy(&run->arena, run->inputs.items + first, count * sizeof *inputs);
  run->inputs.count = first;
  for (size_t i = 0; i < count; i++) {
    bool is_archive = should_unpack(&inputs[i]);
    if (is_archive) inputs[i].packing = VR_PACKED_UNPACKED;
    VR_PUSH(run->inputs, inputs[i]);
    vr_unpack_totals own = {.archive_size = inputs[i].size};
    if (is_archive && !unpack(run, inputs[i], totals ? totals : &own, depth, error)) return false;
  }
  return true;
}

bool vr_run_identify(vr_run *run, vr_error *error) {
  return identify_from(run, 0, error) && vr_run_compare_files(run, error) &&
         vr_refuse_unread_siblings(run, error);
}

bool vr_run_compare_files(vr_run *run, vr_error *error) {
  size_t archives = run->unpacked.count;
  return add_members(run, 0, NULL, 0, error) && vr_set_aside(run, error) && vr_find_copies(run, error) &&
         vr_refuse_packed_files(run, error) &&
         (run->unpacked.count == archives || vr_refuse_unread_siblings(run, error));
}

bool vr_run_open_folder(vr_run *run, const char *path, vr_error *error) {
  *run = (vr_run){0};
  run->name = vr_text_copy(&run->arena, vr_text_from(path)).ptr;
  return vr_walk(run, error) && vr_run_identify(run, error);
}

bool vr_run_open(vr_run *run, const char *path, vr_error *error) {
  return vr_run_open_in_group(run, path, NULL, error);
}

bool vr_run_open_in_group(vr_run *run, const char *path, vr_mpi_group *group, vr_error *error) {
  *run = (vr_run){.group = group};
  run->name = vr_text_copy(&run->arena, vr_text_from(path)).ptr;
  struct stat status;
  if (!stat_argument(path, path, &status, error)) return false;
  if (S_ISDIR(status.st_mode))
    return vr_walk(run, error) && vr_run_identify(run, error) &&
           (run->inputs.count > 0 || VR_FAIL(error, "%s: the directory holds no files", path));
  vr_input input = named_input(run, path, path, &status);
  input.is_listed = true;
  if (!vr_identify(&input, VR_GIVEN_AS_RUN, error)) return false;
  input.is_listed = input.packing != VR_PACKED_ARCHIVE;
  VR_PUSH(run->inputs, input);
  return input.is_listed || vr_run_compare_files(run, error);
}

bool vr_run_add_log(vr_run *run, const char *path, const char *shown, vr_error *error) {
  struct stat status;
  if (!stat_argument(path, shown, &status, error)) return false;
  if (S_ISDIR(status.st_mode)) return VR_FAIL(error, "%s: it is a directory, not a log", shown);
  vr_input input = named_input(run, path, shown, &status);
  if (!vr_identify(&input, VR_GIVEN_AS_LOG, error)) return false;
  vr_input *same = find_same_file(run, &status);
  if (same) {
    same->is_log = true;
    same->original = NULL; // The file that it is a copy of may be no log.
  } else {
    VR_PUSH(run->inputs, input);
  }
  return vr_find_copies(run, error);
}

bool vr_run_add_spooled_log(vr_run *run, int spool, const char *shown, vr_error *error) {
  struct stat status;
  if (fstat(spool, &status) != 0) return vr_cannot_read(shown, error);
  vr_input input = named_input(run, "", shown, &status);
  input.kind = VR_INPUT_SPOOL;
  input.spool = spool;
  if (!vr_identify(&input, VR_GIVEN_AS_LOG, error)) return false;
  VR_PUSH(run->inputs, input);
  return vr_find_copies(run, error);
}

bool vr_run_require_known(const vr_run *run, vr_error *error) {
  const vr_input *explained = NULL;
  for (size_t i = 0; i < run->inputs.count; i++) {
    const vr_input *input = &run->inputs.items[i];
    if (input->reader || input->is_log) return true;
    if (input->unknown && !explained) explained = input;
  }
  if (explained) return VR_FAIL(error, "%s: %s", explained->shown, explained->unknown);
  vr_buffer names = {0};
  enum { MAX_SHOWN = 5 };
  for (size_t i = 0; i < run->inputs.count && i < MAX_SHOWN; i++)
    vr_buffer_printf(&names, "%s%s", i ? ", " : "", run->inputs.items[i].relative);
  if (run->inputs.count > MAX_SHOWN) vr_buffer_printf(&names, " and %zu more", run->inputs.count - MAX_SHOWN);
  vr_error_set(error, "%s: no file in it is a log or of a known format; it holds %.*s", run->name,
               VR_SHOW(vr_buffer_text(&names)));
  vr_buffer_free(&names);
  return false;
}

bool vr_run_is_build(const vr_run *run) {
  bool has_binary = false;
  for (size_t i = 0; i < run->inputs.count; i++) {
    if (run->inputs.items[i].reader) return false;
    has_binary |= run->inputs.items[i].may_hold_code;
  }
  return has_binary;
}

void vr_run_close(vr_run *run) {
  vr_archive_remove_all(run);
  free(run->inputs.items);
  vr_arena_free(&run->arena);
  *run = (vr_run){0};
}
