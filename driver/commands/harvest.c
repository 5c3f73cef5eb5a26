// Finds the files that a command wrote by comparing two listings, since a file server's clock need not agree
// with this machine's.
#include "driver/commands/harvest.h"

#include "driver/commands/clock.h"
#include "driver/commands/folders.h"
#include "runtime/run/identify.h"

#include <dirent.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

// Within one tick of the kernel's clock, a second write leaves a file's time as it was.
#define LONGEST_TICK (20 * VR_MILLISECOND)

typedef struct {
  bool (*visit)(void *state, const char *path, vr_stamp stamp);
  void *state;
  vr_arena paths;
} walk;

static vr_stamp stamp_of(const struct stat *about) {
  return (vr_stamp){about->st_dev, about->st_ino, (uint64_t)about->st_size,
                    vr_nanoseconds_of(about->st_mtim)};
}

static int compare_stamps(const void *a, const void *b) {
  return memcmp(a, b, sizeof(vr_stamp));
}

static void sort_stamps(vr_stamps *stamps) {
  vr_sort(stamps->items, stamps->count, sizeof(vr_stamp), compare_stamps);
}

static bool holds(const vr_stamps *sorted, vr_stamp stamp) {
  return sorted->count && bsearch(&stamp, sorted->items, sorted->count, sizeof stamp, compare_stamps);
}

static bool is_kernel_view(const char *folder) {
  struct statfs about;
  return statfs(folder, &about) == 0 && (about.f_type == PROC_SUPER_MAGIC || about.f_type == SYSFS_MAGIC);
}

static int is_visible(const struct dirent *entry) {
  return entry->d_name[0] != '.';
}

// `prefix` is empty or ends in a slash. A directory that cannot be read is not where the command wrote.
static bool walk_folder(walk *self, const char *prefix) {
  struct dirent **entries = NULL;
  int count = scandir(*prefix ? prefix : ".", &entries, is_visible, versionsort);
  bool ok = true;
  for (int i = 0; i < count; i++) {
    vr_arena mark = self->paths;
    const char *path = vr_text_format(&self->paths, "%s%s", prefix, entries[i]->d_name).ptr;
    struct stat about;
    if (!ok || lstat(path, &about) != 0) about.st_mode = 0;
    if (S_ISREG(about.st_mode)) ok = self->visit(self->state, path, stamp_of(&about));
    if (S_ISDIR(about.st_mode) && !vr_folder_is_marked(path) && !is_kernel_view(path))
      ok = walk_folder(self, vr_text_format(&self->paths, "%s/", path).ptr);
    vr_arena_rewind(&self->paths, mark);
    free(entries[i]);
  }
  free((void *)entries);
  return ok;
}

static bool walk_working_directory(walk self) {
  vr_arena_take(&self.paths, 1); // Rewinding then keeps the first chunk.
  bool ok = walk_folder(&self, "");
  vr_arena_free(&self.paths);
  return ok;
}

static bool note(void *state, const char *path, vr_stamp stamp) {
  (void)path;
  VR_PUSH(*(vr_stamps *)state, stamp);
  return true;
}

void vr_harvest_note(vr_stamps *before) {
  walk_working_directory((walk){.visit = note, .state = before});
  sort_stamps(before);
  int64_t lately = vr_clock_now(CLOCK_REALTIME) - LONGEST_TICK;
  bool any_is_fresh = false;
  for (size_t i = 0; i < before->count; i++)
    any_is_fresh |= before->items[i].modified > lately;
  if (any_is_fresh) vr_clock_sleep(LONGEST_TICK);
}

static void note_run(const vr_run *run, vr_stamps *stamps) {
  struct stat about;
  for (size_t i = 0; i < run->inputs.count; i++)
    if (stat(run->inputs.items[i].path, &about) == 0) VR_PUSH(*stamps, stamp_of(&about));
  sort_stamps(stamps);
}

static const char *copy_into(vr_run *run, const char *string) {
  return string ? vr_text_copy(&run->arena, vr_text_from(string)).ptr : NULL;
}

bool vr_harvest_input(vr_run *run, const char *path, vr_error *error) {
  vr_run other;
  vr_stamps taken = {0};
  note_run(run, &taken);
  bool ok = vr_run_open(&other, path, error);
  for (size_t i = 0; ok && i < other.inputs.count; i++) {
    vr_input input = other.inputs.items[i];
    struct stat about;
    if (stat(input.path, &about) == 0 && holds(&taken, stamp_of(&about))) continue;
    const char **strings[] = {&input.path, &input.shown, &input.relative, &input.unknown};
    for (size_t at = 0; at < VR_COUNT(strings); at++)
      *strings[at] = copy_into(run, *strings[at]);
    VR_PUSH(run->inputs, input);
  }
  vr_run_close(&other);
  free(taken.items);
  return ok;
}

typedef struct {
  vr_run *run;
  const vr_stamps *before;
  vr_stamps taken;
  vr_error *error;
} gathering;

static bool gather(void *state, const char *path, vr_stamp stamp) {
  gathering *self = state;
  if (holds(self->before, stamp) || holds(&self->taken, stamp)) return true;
  path = copy_into(self->run, path);
  vr_input input = {.path = path, .shown = path, .relative = path, .size = stamp.size, .is_listed = true};
  if (!vr_identify(&input, VR_FOUND_IN_DIRECTORY, self->error)) return false;
  VR_PUSH(self->run->inputs, input);
  return true;
}

bool vr_harvest_written(vr_run *run, const vr_stamps *before, vr_error *error) {
  gathering self = {.run = run, .before = before, .error = error};
  // What vrun itself prints to is not the command's.
  struct stat about;
  for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++)
    if (fstat(file, &about) == 0) VR_PUSH(self.taken, stamp_of(&about));
  note_run(run, &self.taken);
  bool ok = walk_working_directory((walk){.visit = gather, .state = &self});
  free(self.taken.items);
  return ok;
}
