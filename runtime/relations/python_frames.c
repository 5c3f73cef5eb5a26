// Reads the names of PyTorch's Python frames, and follows autograd's sequence numbers from backward to
// forward.
#include "runtime/relations/python_frames.h"

#include "model/number.h"

#define MODULE_PREFIX "nn.Module: "
#define SEQUENCE_KEY "Sequence number"
#define FORWARD_THREAD_KEY "Fwd thread id"

// The profiler cuts each entry of sys.path off a frame's file, so "torch/nn/functional.py" and a user's
// "model/layers.py" look alike, and a library can be told only by its name. Names that users often give their
// own files, such as `profile`, `test` and `code`, are left out.
static const char libraries[] =
    " torch torchvision torchaudio torchao functorch triton numpy scipy sympy pandas PIL einops tqdm timm "
    "apex"
    " transformers diffusers accelerate datasets peft trl deepspeed fairscale lightning lightning_fabric"
    " pytorch_lightning transformer_engine flash_attn flashinfer xformers aiter vllm sglang sgl_kernel ray "
    "hydra click"
    " pytest _pytest pluggy IPython ipykernel tornado typing_extensions vrule"
    " abc asyncio bisect collections _collections_abc concurrent contextlib contextvars copy copyreg ctypes "
    "dataclasses"
    " encodings enum functools genericpath heapq importlib inspect json linecache logging multiprocessing os "
    "pathlib"
    " pickle posixpath queue random re runpy selectors socket subprocess threading traceback typing unittest"
    " warnings weakref _weakrefset ";

static bool is_library(vr_text name) {
  for (const char *at = libraries; at[1]; at = strchr(at + 1, ' '))
    if (strncmp(at + 1, name.ptr, name.len) == 0 && strlen(at) > name.len + 1 && at[1 + name.len] == ' ')
      return true;
  return false;
}

bool vr_is_users_frame(vr_text name) {
  // Built-in functions and frozen modules are written in angle brackets, and a module's frame has no line.
  size_t line = vr_text_find(name, VR_TEXT_OF("): "));
  if (line == SIZE_MAX || (name.ptr[0] == '<' && !vr_text_starts(name, "<ipython-input"))) return false;
  vr_text file = vr_text_slice(name, 0, line);
  if (vr_text_contains(file, "site-packages/") || vr_text_contains(file, "dist-packages/") ||
      vr_text_contains(file, "/lib/python") || vr_text_contains(file, "torchinductor_"))
    return false;
  size_t end = 0;
  while (end < file.len && file.ptr[end] != '/' && file.ptr[end] != '.')
    end++;
  return end == 0 || !is_library(vr_text_slice(file, 0, end));
}

void vr_project_names_and_sequences(vr_projection *projection, vr_fields fields) {
  vr_text keys[] = {VR_TEXT_OF(SEQUENCE_KEY), VR_TEXT_OF(FORWARD_THREAD_KEY)};
  vr_columns autograd = {.fields = VR_F(ARGS), .args = {.items = keys, .count = VR_COUNT(keys)}};
  for (unsigned table = 0; table < VR_TABLE_COUNT; table++)
    if (vr_tree_relation.reads[table])
      vr_projection_add(projection, table, &(vr_columns){.fields = VR_F(NAME)});
  if (fields & VR_F(MODULE)) vr_projection_add(projection, VR_T_CALLS, &autograd);
}

static int64_t number_in(vr_value args, const char *key) {
  vr_value value = vr_record_member(args, key);
  return value.kind == VR_TEXT && vr_parse_number(vr_text_of(value), &value) && vr_is_integer(value) ? value.i
                                                                                                     : -1;
}

// A forward operator has 0 for the thread of its forward operator.
vr_sequence vr_sequence_of(vr_value args) {
  return (vr_sequence){number_in(args, SEQUENCE_KEY), number_in(args, FORWARD_THREAD_KEY) > 0};
}

bool vr_is_module(const vr_tree_node *node) {
  return vr_class_of(node) == VR_NODE_PYTHON && vr_text_starts(vr_node_name(node), MODULE_PREFIX);
}

vr_value vr_module_path(const vr_call_tree *tree, uint32_t place) {
  if (place == VR_NONE || !tree->module_paths.items[place].ptr) return vr_missing();
  return vr_lasting(vr_string(tree->module_paths.items[place]));
}

typedef struct {
  vr_text path;
  uint32_t place;
} known_path;

static bool has_path(const void *item, const void *key) {
  return vr_text_equal(((const known_path *)item)->path, *(const vr_text *)key);
}

static uint32_t add_path(vr_call_tree *tree, vr_text path) {
  VR_PUSH(tree->module_paths, path);
  return (uint32_t)tree->module_paths.count - 1;
}

// Each step repeats the same paths, so each is stored once. Modules that never ended would nest without
// limit, so a path stops growing at some length.
uint32_t vr_add_module(vr_module_finder *finder, const vr_tree_node *module, uint32_t outer) {
  enum { LONGEST_PATH = 4096 };
  vr_call_tree *tree = finder->tree;
  // The path of a backward operator is still unknown, so a module inside one starts a new path.
  vr_value prefix = vr_module_path(tree, outer);
  if (prefix.len > LONGEST_PATH) return outer;
  vr_buffer path = {0};
  if (prefix.len) vr_buffer_printf(&path, "%.*s/", VR_SHOW(vr_text_of(prefix)));
  vr_buffer_add(&path, vr_text_slice(vr_node_name(module), strlen(MODULE_PREFIX), module->name_length));
  vr_text text = vr_buffer_text(&path);
  known_path *known = vr_map_find(&finder->known, vr_text_hash(text), has_path, &text);
  if (!known) {
    known = VR_NEW(&tree->arena, known_path);
    known->path = vr_text_copy(&tree->arena, text);
    known->place = add_path(tree, known->path);
    vr_map_add(&finder->known, vr_text_hash(text), known);
  }
  vr_buffer_free(&path);
  return known->place;
}

// The words of an operator's key. The last two are there only to be read back.
enum { PROCESS, NUMBER, START, INDEX, IS_BACKWARD, MODULE, OPERATOR_WORDS };

uint32_t vr_add_operator(vr_module_finder *finder, const vr_tree_node *node, uint32_t index,
                         uint32_t runs_in) {
  uint32_t module = node->is_backward ? add_path(finder->tree, (vr_text){0}) : runs_in;
  const int64_t key[OPERATOR_WORDS] = {node->process, node->sequence,    node->start,
                                       index,         node->is_backward, module};
  finder->operators.key_words = OPERATOR_WORDS;
  vr_sorter_add(&finder->operators, key, (vr_text){0});
  return module;
}

// Several forward operators may carry one number, since only an operator that autograd records uses it up.
// That is the last of them, so a backward operator takes the module of the last one before it.
void vr_finish_modules(vr_module_finder *finder) {
  vr_text *paths = finder->tree->module_paths.items, forward = {0};
  vr_sorter_finish(&finder->operators);
  vr_cursor operators = {.sorter = &finder->operators};
  int64_t process = -1, number = -1;
  const int64_t *it = NULL;
  for (size_t place = 0; (it = vr_cursor_read(&operators, place, NULL)); place++) {
    if (it[PROCESS] != process || it[NUMBER] != number) forward = (vr_text){0};
    process = it[PROCESS];
    number = it[NUMBER];
    if (it[IS_BACKWARD])
      paths[it[MODULE]] = forward;
    else
      forward = it[MODULE] == VR_NONE ? (vr_text){0} : paths[it[MODULE]];
  }
  vr_cursor_close(&operators);
  vr_sorter_free(&finder->operators);
  vr_map_free(&finder->known);
}
