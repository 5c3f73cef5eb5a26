// Turns texts and values into JSON, and prints the document.
#include "runtime/reports/document.h"

#include "base/utf8.h"
#include "model/print.h"
#include "model/record_index.h"
#include "runtime/reports/layout.h"

#include <math.h>

cJSON *vr_doc_put(cJSON *object, const char *key, cJSON *item) {
  if (!cJSON_AddItemToObject(object, key, item)) vr_out_of_memory();
  return item;
}

cJSON *vr_doc_append(cJSON *array, cJSON *item) {
  if (!cJSON_AddItemToArray(array, item)) vr_out_of_memory();
  return item;
}

cJSON *vr_doc_put_object(cJSON *object, const char *key) {
  return vr_doc_put(object, key, cJSON_CreateObject());
}

cJSON *vr_doc_put_array(cJSON *object, const char *key) {
  return vr_doc_put(object, key, cJSON_CreateArray());
}

cJSON *vr_doc_append_object(cJSON *array) {
  return vr_doc_append(array, cJSON_CreateObject());
}

void vr_doc_put_string(cJSON *object, const char *key, const char *string) {
  vr_doc_put(object, key, string ? vr_doc_text(vr_text_from(string)) : cJSON_CreateNull());
}

// cJSON's own strings end at a NUL and its numbers are doubles, so both go in as finished JSON.
static cJSON *raw(vr_buffer *json) {
  cJSON *item = cJSON_CreateRaw(vr_buffer_text(json).ptr);
  vr_buffer_free(json);
  return item;
}

cJSON *vr_doc_text(vr_text text) {
  vr_buffer valid = {0}, json = {0};
  vr_utf8_repair(&valid, text);
  vr_buffer_putc(&json, '"');
  for (size_t i = 0; i < valid.len; i++) {
    char byte = valid.data[i];
    if (byte == '"' || byte == '\\')
      vr_buffer_printf(&json, "\\%c", byte);
    else if (byte == '\n')
      vr_buffer_puts(&json, "\\n");
    else if ((unsigned char)byte < ' ')
      vr_buffer_printf(&json, "\\u%04x", (unsigned)byte);
    else
      vr_buffer_putc(&json, byte);
  }
  vr_buffer_putc(&json, '"');
  vr_buffer_free(&valid);
  return raw(&json);
}

cJSON *vr_doc_text_or_null(vr_text text) {
  return text.len ? vr_doc_text(text) : cJSON_CreateNull();
}

static cJSON *number(vr_value value) {
  if (vr_is_real(value) && !isfinite(value.f)) return cJSON_CreateNull();
  vr_buffer json = {0};
  vr_print(&json, vr_is_real(value) ? vr_float(value.f) : vr_integer(VR_INT, vr_wide_of(value)),
           VR_PRINT_PLAIN);
  return raw(&json);
}

cJSON *vr_doc_count(uint64_t how_many) {
  return number(vr_integer(VR_INT, how_many));
}

// cJSON's keys end at a NUL, so each NUL becomes U+FFFD, as invalid UTF-8 does.
static vr_text name_for(vr_arena *arena, vr_text key) {
  vr_buffer name = {0};
  for (size_t nul; (nul = vr_text_find(key, VR_TEXT_OF("\0"))) != SIZE_MAX;) {
    vr_utf8_repair(&name, vr_text_slice(key, 0, nul));
    vr_utf8_encode(&name, 0xFFFD);
    key = vr_text_slice(key, nul + 1, key.len);
  }
  vr_utf8_repair(&name, key);
  return vr_buffer_finish(&name, arena);
}

void vr_doc_put_keyed(cJSON *object, vr_text key, cJSON *item) {
  vr_arena arena = {0};
  const char *name = name_for(&arena, key).ptr;
  cJSON_DeleteItemFromObjectCaseSensitive(object, name);
  vr_doc_put(object, name, item);
  vr_arena_free(&arena);
}

// Of the values of a repeated key, only the last is kept. vr_doc_put_keyed() would do that too, but searches
// the whole object for each key.
static cJSON *object_of(vr_value record) {
  vr_arena arena = {0};
  vr_value *pairs = VR_NEW_ARRAY(&arena, vr_value, vr_item_count(record));
  for (size_t i = 0; i < vr_item_count(record); i += 2)
    pairs[i] = vr_string(name_for(&arena, vr_text_of(record.items[i])));
  cJSON *object = cJSON_CreateObject();
  vr_record_index index = {0};
  for (size_t i = 0; i < vr_item_count(record); i += 2)
    if (vr_record_look_up(&index, vr_record(pairs, record.len), vr_text_of(pairs[i])) == &pairs[i + 1])
      vr_doc_put(object, pairs[i].s, vr_doc_value(record.items[i + 1]));
  vr_record_index_free(&index);
  vr_arena_free(&arena);
  return object;
}

cJSON *vr_doc_value(vr_value value) {
  if (vr_is_absent(value)) return cJSON_CreateNull();
  if (vr_is_number(value)) return number(value);
  if (value.kind == VR_BOOL) return cJSON_CreateBool(vr_is_true(value));
  if (value.kind == VR_TEXT) return vr_doc_text(vr_text_of(value));
  if (value.kind == VR_LIST) {
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < value.len; i++)
      vr_doc_append(array, vr_doc_value(value.items[i]));
    return array;
  }
  if (value.kind == VR_RECORD) return object_of(value);
  vr_buffer printed = {0};
  vr_print(&printed, value, VR_PRINT_LITERAL);
  cJSON *item = vr_doc_text(vr_buffer_text(&printed));
  vr_buffer_free(&printed);
  return item;
}

// cJSON indents with tabs, which become spaces here; a tab inside a string is already escaped. Characters
// that a terminal or a CI runner would act on are escaped too.
void vr_doc_finish(vr_buffer *out, cJSON *document) {
  char *json = cJSON_Print(document);
  if (!json) vr_out_of_memory();
  for (vr_text rest = vr_text_from(json); rest.len;) {
    uint32_t code = vr_utf8_code(rest);
    size_t step = vr_utf8_step(rest);
    if (code == '\t')
      vr_buffer_puts(out, rest.ptr[-1] == ':' ? " " : "  ");
    else if (code != '\n' && (vr_is_control(code) || vr_completes_a_command(vr_buffer_text(out), code)))
      vr_buffer_printf(out, "\\u%04x", code);
    else
      vr_utf8_encode(out, code);
    rest = vr_text_slice(rest, step ? step : 1, rest.len);
  }
  vr_buffer_putc(out, '\n');
  cJSON_free(json);
  cJSON_Delete(document);
}
