// Maps the tables of an Nsight Systems export onto the model. The numbers are those of the export's ENUM_
// tables, which older exports lack.
#include "runtime/readers/nsys/export.h"

static const vr_sql_value null = {.type = SQLITE_NULL};

static vr_sql_value number(int64_t value) {
  return (vr_sql_value){SQLITE_INTEGER, .integer = value};
}

static vr_sql_value word(const char *text) {
  return text ? (vr_sql_value){SQLITE_TEXT, (uint32_t)strlen(text), .bytes = text} : null;
}

// Writes the words one after another, up to a NULL.
static vr_sql_value join(vr_nsys_scratch *scratch, const char *const *words) {
  for (char *end = scratch->text; *words; words++)
    end = stpcpy(end, *words);
  return word(scratch->text);
}

#define FORMULA(name) \
  static vr_sql_value name(const vr_sql_value *cells, __attribute__((unused)) vr_nsys_scratch *scratch)

FORMULA(tid) {
  int64_t id = 0;
  return vr_sql_integer(cells[0], &id) ? number((int64_t)((uint64_t)id & (uint64_t)VR_NSYS_ID_MASK)) : null;
}

FORMULA(unless_zero) {
  return vr_nsys_code(cells[0]) == 0 ? null : cells[0];
}

// A return value is a text, like the arguments, so that it means the same in every format.
FORMULA(as_text) {
  if (cells[0].type == SQLITE_NULL) return null;
  if (cells[0].type == SQLITE_INTEGER && cells[0].integer == 0) return word("0");
  vr_text text = vr_sql_text(cells[0], &scratch->digits);
  return (vr_sql_value){SQLITE_TEXT, (uint32_t)text.len, .bytes = text.ptr};
}

FORMULA(sum) {
  int64_t a = 0, b = 0;
  bool fits =
      vr_sql_integer(cells[0], &a) && vr_sql_integer(cells[1], &b) && !__builtin_add_overflow(a, b, &a);
  return fits ? number(a) : null;
}

FORMULA(zero) {
  (void)cells;
  return number(0);
}

FORMULA(cuda_category) {
  return word(vr_nsys_code(cells[0]) == VR_NSYS_DRIVER_CLASS ? "cuda_driver" : "cuda_runtime");
}

// A message is in the event itself, unless the program registered it.
FORMULA(nvtx_name) {
  return cells[0].type == SQLITE_NULL ? cells[1] : as_text(cells, scratch);
}

enum { PAGEABLE_MEMORY = 0, UNKNOWN_MEMORY = 7 };

static const char *memory_name(vr_sql_value cell) {
  static const char *const names[] = {"Pageable", "Pinned",        "Device",        "Array",
                                      "Managed",  "Device Static", "Managed Static"};
  int64_t kind = vr_nsys_code(cell);
  return kind >= 0 && kind < UNKNOWN_MEMORY ? names[kind] : "Unknown";
}

typedef struct {
  const char *name, *direction;
  bool is_migration;
} copy_kind;

static copy_kind copy_kind_of(vr_sql_value cell) {
  static const copy_kind kinds[] = {{"Unknown", NULL, false}, {"HtoD", "h2d", false}, {"DtoH", "d2h", false},
                                    {"HtoA", "h2d", false},   {"AtoH", "d2h", false}, {"AtoA", "d2d", false},
                                    {"AtoD", "d2d", false},   {"DtoA", "d2d", false}, {"DtoD", "d2d", false},
                                    {"HtoH", "h2h", false},   {"PtoP", "d2d", false}, {"HtoD", "h2d", true},
                                    {"DtoH", "d2h", true},    {"DtoD", "d2d", true}};
  uint64_t kind = (uint64_t)vr_nsys_code(cell);
  return kinds[kind < VR_COUNT(kinds) ? kind : 0];
}

FORMULA(copy_name) {
  copy_kind kind = copy_kind_of(cells[0]);
  if (kind.is_migration)
    return join(scratch, (const char *[]){"Memcpy ", kind.name, " (Unified Memory)", NULL});
  return join(scratch, (const char *[]){"Memcpy ", kind.name, " (", memory_name(cells[1]), " -> ",
                                        memory_name(cells[2]), ")", NULL});
}

FORMULA(direction) {
  return word(copy_kind_of(cells[0]).direction);
}

// The device at one end of a copy, which is the copy's own unless the export names another. `side` is the
// place of that end's letter in the direction.
static vr_sql_value device_at(const vr_sql_value *cells, size_t side) {
  const char *way = copy_kind_of(cells[0]).direction;
  if (!way || way[side] != 'd') return null;
  return cells[1].type == SQLITE_NULL ? cells[2] : cells[1];
}

FORMULA(source) {
  return device_at(cells, 0);
}

FORMULA(destination) {
  return device_at(cells, 2);
}

FORMULA(pageable) {
  int64_t from = vr_nsys_code(cells[0]), to = vr_nsys_code(cells[1]);
  if (from == PAGEABLE_MEMORY || to == PAGEABLE_MEMORY) return number(true);
  return from < 0 || to < 0 || from == UNKNOWN_MEMORY || to == UNKNOWN_MEMORY ? null : number(false);
}

FORMULA(memset_name) {
  return join(scratch, (const char *[]){"Memset (", memory_name(cells[0]), ")", NULL});
}

FORMULA(allocation_name) {
  const char *what = vr_nsys_code(cells[0]) == 0 ? "Allocation (" : "Deallocation (";
  return join(scratch, (const char *[]){what, memory_name(cells[1]), ")", NULL});
}

FORMULA(action) {
  int64_t operation = vr_nsys_code(cells[0]);
  return word(operation == 0 ? "alloc" : operation == 1 ? "free" : NULL);
}

// The formatter would break these rows of data apart.
// clang-format off
#define COLUMN(field, stored) {VR_F_##field, stored, NULL}
#define COMPUTED(field, formula, stored) {VR_F_##field, stored, formula}
#define ARG(column) COLUMN(ARGS, column)
#define SIZES(field, prefix) \
  COLUMN(field##_X, prefix "X"), COLUMN(field##_Y, prefix "Y"), COLUMN(field##_Z, prefix "Z")
#define TID COMPUTED(TID, tid, "globalTid")
#define CORRELATION COMPUTED(CORRELATION, unless_zero, "correlationId")
#define RETVAL COMPUTED(RETVAL, as_text, "returnValue")
#define PLACE CORRELATION, COLUMN(DEVICE, "deviceId"), COLUMN(STREAM, "streamId")

#define STORED(table) .stored = (table), .noun = table " row"
#define CALLS(table_name, its_api, name_id) \
  STORED(table_name), .table = VR_T_CALLS, .api = (its_api), .global_id = "globalTid", .name = (name_id)
#define ON_GPU(table_name, id, word) \
  STORED(table_name), .table = VR_T_##id, .global_id = "globalPid", .category = (word)
#define LIBRARY(table_name, its_api) {CALLS(table_name, its_api, "nameId"), .category = (its_api), .columns = {TID}}
#define MPI(table_name, ...) \
  {CALLS(table_name, "mpi", "textId"), .selection = VR_NSYS_MPI_CALLS, .category = "mpi", .columns = {TID, __VA_ARGS__}}
#define OSRT(its_api, its_selection) \
  {CALLS("OSRT_API", its_api, "nameId"), .selection = (its_selection), .category = "osrt", .columns = {TID, RETVAL}}
#define NVTX \
  STORED("NVTX_EVENTS"), .global_id = "globalTid", .name = "text, textId, eventType, domainId", \
  .name_formula = nvtx_name, .is_sampled = true, .columns = {TID}

const vr_nsys_mapping vr_nsys_mappings[] = {
  {CALLS("CUPTI_ACTIVITY_KIND_RUNTIME", "cuda", "nameId, eventClass, correlationId"),
   .selection = VR_NSYS_CUDA_CALLS, .is_sampled = true,
   .columns = {TID, CORRELATION, RETVAL, COMPUTED(CATEGORY, cuda_category, "eventClass")}},
  MPI("MPI_P2P_EVENTS", ARG("size"), ARG("tag"), ARG("remoteRank")),
  MPI("MPI_COLLECTIVES_EVENTS", ARG("size"), ARG("recvSize"), ARG("rootRank")),
  MPI("MPI_START_WAIT_EVENTS", {0}),
  MPI("MPI_OTHER_EVENTS", {0}),
  // Before MPI had tables of its own, the profiler wrote its calls as ranges.
  {NVTX, .table = VR_T_CALLS, .selection = VR_NSYS_NVTX_CALLS, .api = "mpi", .category = "mpi"},
  OSRT("pthread", VR_NSYS_PTHREAD_CALLS),
  OSRT("os", VR_NSYS_OS_CALLS),
  LIBRARY("CUBLAS_EVENTS", "cublas"),
  LIBRARY("CUDNN_EVENTS", "cudnn"),
  LIBRARY("OPENGL_API", "opengl"),
  LIBRARY("VULKAN_API", "vulkan"),
  LIBRARY("NVVIDEO_ENCODER_API", "nvvideo"),
  LIBRARY("NVVIDEO_DECODER_API", "nvvideo"),
  {NVTX, .table = VR_T_MARKERS, .selection = VR_NSYS_NVTX_MARKERS, .category = "nvtx"},
  {ON_GPU("CUPTI_ACTIVITY_KIND_KERNEL", KERNELS, "kernel"), .name = "demangledName", .is_sampled = true,
   .columns = {PLACE, SIZES(BLOCKS, "grid"), SIZES(WORKGROUP, "block"), COLUMN(REGISTERS, "registersPerThread"),
               COMPUTED(LDS, sum, "staticSharedMemory, dynamicSharedMemory"),
               COLUMN(SCRATCH, "localMemoryPerThread"), COLUMN(DISPATCH, "gridId"), COLUMN(SYMBOL, "mangledName")}},
  {ON_GPU("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", KERNELS, "graph"), .is_opaque = true, .columns = {PLACE}},
  {ON_GPU("CUPTI_ACTIVITY_KIND_MEMCPY", COPIES, "gpu_memcpy"), .is_sampled = true,
   .name = "copyKind, srcKind, dstKind", .name_formula = copy_name,
   .columns = {PLACE, COLUMN(BYTES, "bytes"), COMPUTED(DIRECTION, direction, "copyKind"),
               COMPUTED(SOURCE, source, "copyKind, srcDeviceId, deviceId"),
               COMPUTED(DESTINATION, destination, "copyKind, dstDeviceId, deviceId"),
               COMPUTED(PAGEABLE, pageable, "srcKind, dstKind")}},
  {ON_GPU("CUPTI_ACTIVITY_KIND_MEMSET", MEMSETS, "gpu_memset"), .name = "memKind", .name_formula = memset_name,
   .columns = {PLACE, COLUMN(BYTES, "bytes")}},
  {ON_GPU("CUDA_GPU_MEMORY_USAGE_EVENTS", ALLOCATIONS, "memory"), .end = "start",
   .name = "memoryOperationType, memKind", .name_formula = allocation_name,
   .columns = {CORRELATION, COLUMN(DEVICE, "deviceId"), COLUMN(BYTES, "bytes"), COLUMN(ADDRESS, "address"),
               COMPUTED(SCRATCH, zero, "start"), COMPUTED(ACTION, action, "memoryOperationType")}},
};
// clang-format on

_Static_assert(VR_COUNT(vr_nsys_mappings) == VR_NSYS_MAPPING_COUNT, "the header counts the mappings");
