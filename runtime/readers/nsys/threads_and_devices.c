// Fills the `devices` and `threads` tables from an Nsight Systems export.
#include "runtime/readers/nsys/export.h"

#include <inttypes.h>

typedef struct {
  vr_nsys_export *file;
  vr_sink *sink;
  int64_t count;
} list_scan;

static vr_value text_of(const list_scan *self, sqlite3_value *cell) {
  return sqlite3_value_type(cell) == SQLITE_TEXT ? vr_sink_name(self->sink, vr_cell_text(cell))
                                                 : vr_missing();
}

static vr_value number_of(sqlite3_value *cell) {
  int64_t number = 0;
  return vr_cell_integer(cell, &number) ? vr_int(number) : vr_missing();
}

static bool send_device(void *context, sqlite3_value **cells) {
  list_scan *self = context;
  vr_value *row = vr_sink_row(self->sink, VR_T_DEVICES);
  row[VR_F_INDEX] = number_of(cells[0]);
  row[VR_F_KIND] = vr_sink_name(self->sink, VR_TEXT_OF("gpu"));
  row[VR_F_NAME] = text_of(self, cells[1]);
  row[VR_F_ARCH] = text_of(self, cells[2]);
  vr_sink_emit(self->sink, VR_T_DEVICES, "device", ++self->count);
  return true;
}

// GPU rows number devices as CUDA does in their process. Newer exports say which of the machine's those are.
static bool scan_devices_of(list_scan *self, int64_t process_id, const char *arch) {
  vr_nsys_export *file = self->file;
  vr_text visible = vr_text_format(
      &file->arena, "TARGET_INFO_GPU JOIN TARGET_INFO_CUDA_DEVICE c ON gpuId = id WHERE c.pid = %" PRIu64,
      (uint64_t)process_id & (uint64_t)VR_NSYS_ID_MASK);
  bool is_mapped = vr_nsys_has_rows(file, visible.ptr);
  vr_text columns = vr_text_format(&file->arena, "%s, name, %s", is_mapped ? "cudaId" : "id", arch);
  return vr_database_scan(&file->database, columns.ptr, is_mapped ? visible.ptr : "TARGET_INFO_GPU",
                          send_device, self, file->error);
}

static bool scan_devices(vr_nsys_export *file, vr_sink *sink) {
  static const char arch[] = "'sm_' || computeMajor || computeMinor";
  bool has_table = vr_nsys_has(file, "id, name", "TARGET_INFO_GPU");
  bool has_arch = !has_table || vr_nsys_has(file, arch, "TARGET_INFO_GPU");
  vr_sink_carries(sink, VR_T_DEVICES, VR_F(INDEX) | VR_F(KIND) | VR_F(NAME) | (has_arch ? VR_F(ARCH) : 0));
  if (!has_table || !vr_sink_projects(sink, VR_T_DEVICES)) return true;
  list_scan self = {.file = file, .sink = sink};
  const vr_id_index *process_ids = &file->process_ids;
  for (size_t i = 0; i < process_ids->count; i++) {
    int64_t process_id =
        process_ids->listed.count ? process_ids->listed.items[i] : process_ids->first + (int64_t)i;
    if (vr_sink_process(sink, i) && !scan_devices_of(&self, process_id, has_arch ? arch : "NULL"))
      return false;
  }
  return true;
}

static bool take_system_name(void *context, sqlite3_value **cells) {
  vr_nsys_export *file = context;
  bool has_name = sqlite3_value_type(cells[1]) == SQLITE_TEXT;
  vr_nsys_thread thread = {0, has_name ? VR_NSYS_NAMED_BY_SYSTEM : VR_NSYS_UNNAMED,
                           vr_text_copy(&file->arena, vr_cell_text(cells[1]))};
  if (vr_cell_integer(cells[0], &thread.global_id)) VR_PUSH(file->threads, thread);
  return true;
}

static int by_thread_and_name(const void *first, const void *second) {
  const vr_nsys_thread *a = first, *b = second;
  if (a->global_id != b->global_id) return VR_ORDER(a->global_id, b->global_id);
  return a->origin != b->origin ? VR_ORDER(a->origin, b->origin) : vr_text_compare(a->name, b->name);
}

// The export names every thread of the machine, but only those of traced processes are rows.
static void send_thread(list_scan *self, const vr_nsys_thread *thread) {
  uint64_t process_id = (uint64_t)thread->global_id >> (unsigned)VR_NSYS_ID_BITS;
  size_t process = vr_id_index_find(&self->file->process_ids, (int64_t)process_id);
  if (process == SIZE_MAX || !vr_sink_process(self->sink, process)) return;
  vr_value *row = vr_sink_row(self->sink, VR_T_THREADS);
  row[VR_F_PID] = vr_int((int64_t)(process_id & (uint64_t)VR_NSYS_ID_MASK));
  row[VR_F_TID] = vr_int((int64_t)((uint64_t)thread->global_id & (uint64_t)VR_NSYS_ID_MASK));
  row[VR_F_NAME] = thread->origin == VR_NSYS_UNNAMED ? vr_missing() : vr_sink_name(self->sink, thread->name);
  vr_sink_emit(self->sink, VR_T_THREADS, "thread", ++self->count);
}

// A thread is listed if it has a name or a timed row.
static bool scan_threads(vr_nsys_export *file, vr_sink *sink) {
  static const char columns[] = "globalTid, value", names[] = "ThreadNames JOIN StringIds ON id = nameId";
  vr_sink_carries(sink, VR_T_THREADS, VR_F(PID) | VR_F(TID) | VR_F(NAME));
  if (!vr_sink_projects(sink, VR_T_THREADS)) return true;
  if (vr_nsys_has(file, columns, names) &&
      !vr_database_scan(&file->database, columns, names, take_system_name, file, file->error))
    return false;
  vr_nsys_thread *threads = file->threads.items;
  size_t count = file->threads.count;
  vr_sort(threads, count, sizeof *threads, by_thread_and_name);
  list_scan self = {.file = file, .sink = sink};
  for (size_t i = 0; i < count; i++)
    if (i + 1 == count || threads[i + 1].global_id != threads[i].global_id) send_thread(&self, &threads[i]);
  return true;
}

bool vr_nsys_scan_threads_and_devices(vr_nsys_export *file, vr_sink *sink) {
  return scan_devices(file, sink) && scan_threads(file, sink) && !file->failed;
}
