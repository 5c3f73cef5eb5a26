// Reads JSON strictly, and writes its members.
#include "driver/sharing/json.h"

typedef struct {
  const char *at;
  int line;
} cursor;

// Moves past the next string. The JSON is sound, so there is one, and it lies on one line.
static void pass_string(cursor *place) {
  for (; *place->at != '"'; place->at++)
    place->line += *place->at == '\n';
  for (place->at++; *place->at != '"'; place->at++)
    place->at += *place->at == '\\';
  place->at++;
}

// cJSON keeps no positions, so each item's `valueint` becomes the line of its key, or of its first key.
static void number_lines(cJSON *item, cursor *place) {
  for (; item; item = item->next) {
    if (item->string) pass_string(place);
    item->valueint = place->line;
    if (cJSON_IsString(item)) pass_string(place);
    number_lines(item->child, place);
    if (!item->string && item->child) item->valueint = item->child->valueint;
  }
}

static void refuse_repeats(vr_strict_json *json, const cJSON *parent) {
  for (const cJSON *item = parent->child; item && !json->has_failed; item = item->next) {
    if (item->string && cJSON_GetObjectItemCaseSensitive(parent, item->string) != item)
      vr_strict_complain(json, item, "`%s` is given twice", item->string);
    refuse_repeats(json, item);
  }
}

bool vr_strict_open(vr_strict_json *json, vr_text text) {
  if (!vr_legacy_open(json, text)) return false;
  number_lines(json->root, &(cursor){text.ptr, 1});
  json->root->valueint = 1;
  refuse_repeats(json, json->root);
  return !json->has_failed;
}

bool vr_strict_close(vr_strict_json *json) {
  return vr_legacy_close(json);
}

void vr_strict_complain(vr_strict_json *json, const cJSON *item, const char *format, ...) {
  vr_buffer cause = {0};
  va_list arguments;
  va_start(arguments, format);
  vr_buffer_vprintf(&cause, format, arguments);
  va_end(arguments);
  vr_legacy_complain(json, "line %d: %s", item->valueint, cause.data);
  vr_buffer_free(&cause);
}

static void check_key(vr_strict_json *json, const cJSON *item, const char *const *keys) {
  vr_suggestion suggestion = {.word = vr_text_from(item->string)};
  const char *all = "";
  for (; *keys; keys++) {
    if (strcmp(*keys, item->string) == 0) return;
    vr_suggest(&suggestion, vr_text_from(*keys));
    all = vr_text_format(json->arena, "%s%s%s", all, *all ? ", " : "", *keys).ptr;
  }
  if (suggestion.best.len)
    vr_strict_complain(json, item, "unknown key `%s`; did you mean `%s`?", item->string, suggestion.best.ptr);
  else
    vr_strict_complain(json, item, "unknown key `%s`; the keys here are %s", item->string, all);
}

bool vr_strict_keys(vr_strict_json *json, const cJSON *object, const char *const *keys) {
  if (!cJSON_IsObject(object))
    vr_strict_complain(json, object, "an object is needed here, with a key such as `%s`", keys[0]);
  for (const cJSON *item = object->child; item && !json->has_failed; item = item->next)
    check_key(json, item, keys);
  return !json->has_failed;
}

const cJSON *vr_strict_member(vr_strict_json *json, const cJSON *object, const char *key,
                              cJSON_bool (*is_right)(const cJSON *), const char *type) {
  const cJSON *item = vr_legacy_member(object, key);
  if (!item || is_right(item)) return item;
  vr_strict_complain(json, item, "`%s` must be %s", key, type);
  return NULL;
}

const char *vr_strict_text(vr_strict_json *json, const cJSON *object, const char *key, bool is_needed) {
  const cJSON *item = vr_strict_member(json, object, key, cJSON_IsString, "a string");
  if (is_needed && !(item && *item->valuestring))
    vr_strict_complain(json, item ? item : object, "`%s` is %s", key, item ? "empty" : "missing");
  return item ? vr_text_copy(json->arena, vr_text_from(item->valuestring)).ptr : "";
}

static void quote(vr_buffer *out, const char *text) {
  char *quoted = cJSON_PrintUnformatted(&(cJSON){.type = cJSON_String, .valuestring = (char *)text});
  if (!quoted) vr_out_of_memory();
  vr_buffer_puts(out, quoted);
  cJSON_free(quoted);
}

void vr_strict_write(vr_buffer *out, const char *before, const char *key, const char *value,
                     const char *after) {
  if (!*value) return;
  vr_buffer_puts(out, before);
  quote(out, key);
  vr_buffer_puts(out, ": ");
  quote(out, value);
  vr_buffer_puts(out, after);
}
