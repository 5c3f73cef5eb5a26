// The JSON report. docs/reports.md gives its schema, which programs depend on: keys may be added, but never
// renamed or removed.
#include "common/print.h"
#include "common/utf8.h"
#include "runtime/reports/kinds.h"

#include <cJSON.h>
#include <math.h>

enum { SCHEMA_VERSION = 1 };

static cJSON *put(cJSON *object, const char *key, cJSON *item) {
  if (!cJSON_AddItemToObject(object, key, item)) vr_out_of_memory();
  return item;
}

static cJSON *append(cJSON *array, cJSON *item) {
  if (!cJSON_AddItemToArray(array, item)) vr_out_of_memory();
  return item;
}

// cJSON's own strings end at a NUL and its numbers are doubles, so both go in as finished JSON.
static cJSON *raw(vr_buffer *json) {
  cJSON *item = cJSON_CreateRaw(vr_buffer_text(json).ptr);
  vr_buffer_free(json);
  return item;
}

static cJSON *string(vr_text text) {
  vr_buffer mended = {0}, json = {0};
  vr_utf8_mend(&mended, text);
  vr_buffer_putc(&json, '"');
  for (size_t i = 0; i < mended.len; i++) {
    char byte = mended.data[i];
    if (byte == '"' || byte == '\\')
      vr_buffer_printf(&json, "\\%c", byte);
    else if (byte == '\n')
      vr_buffer_puts(&json, "\\n");
    else if ((unsigned char)byte < ' ' || byte == '\x7f')
      vr_buffer_printf(&json, "\\u%04x", (unsigned)byte);
    else
      vr_buffer_putc(&json, byte);
  }
  vr_buffer_putc(&json, '"');
  vr_buffer_free(&mended);
  return raw(&json);
}

static cJSON *string_or_null(vr_text text) {
  return text.len ? string(text) : cJSON_CreateNull();
}

static cJSON *number(vr_value value) {
  if (value.kind == VR_FLOAT && !isfinite(value.f)) return cJSON_CreateNull();
  vr_buffer json = {0};
  vr_print(&json, value.kind == VR_FLOAT ? value : vr_integer(VR_INT, vr_wide_of(value)), VR_PRINT_PLAIN);
  return raw(&json);
}

static cJSON *count(uint64_t how_many) {
  return number(vr_integer(VR_INT, how_many));
}

// Adds a member whose key is a user's text. A later one with the same key replaces it, as in a record.
static void put_keyed(cJSON *object, vr_text key, cJSON *item) {
  vr_buffer name = {0};
  for (size_t nul; (nul = vr_text_find(key, VR_TEXT_OF("\0"))) != SIZE_MAX;) {
    vr_utf8_mend(&name, vr_text_slice(key, 0, nul));
    vr_utf8_encode(&name, 0xFFFD);
    key = vr_text_slice(key, nul + 1, key.len);
  }
  vr_utf8_mend(&name, key);
  cJSON_DeleteItemFromObjectCaseSensitive(object, vr_buffer_text(&name).ptr);
  put(object, vr_buffer_text(&name).ptr, item);
  vr_buffer_free(&name);
}

static cJSON *json_of(vr_value value) {
  if (vr_is_absent(value)) return cJSON_CreateNull();
  if (vr_is_number(value)) return number(value);
  if (value.kind == VR_BOOL) return cJSON_CreateBool(vr_is_true(value));
  if (value.kind == VR_TEXT) return string(vr_text_of(value));
  if (value.kind == VR_LIST) {
    cJSON *array = cJSON_CreateArray();
    for (size_t i = 0; i < value.len; i++)
      append(array, json_of(value.items[i]));
    return array;
  }
  if (value.kind == VR_RECORD) {
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < vr_item_count(value); i += 2)
      put_keyed(object, vr_text_of(value.items[i]), json_of(value.items[i + 1]));
    return object;
  }
  vr_buffer printed = {0};
  vr_print(&printed, value, VR_PRINT_LITERAL);
  cJSON *item = string(vr_buffer_text(&printed));
  vr_buffer_free(&printed);
  return item;
}

static void put_verdict(cJSON *object, vr_verdict verdict) {
  put(object, "verdict", cJSON_CreateString(vr_verdict_name(verdict)));
}

static void put_format(cJSON *object, vr_format format) {
  put(object, "format", string_or_null(vr_text_from(vr_format_name(format))));
}

static void put_location(cJSON *object, vr_location location) {
  put(object, "file", string(location.file));
  put(object, "line", count(location.line));
}

static void fill_row(cJSON *row, const vr_witness *witness, vr_value headings) {
  put(row, "file", string(witness->file));
  put(row, "record", string(witness->record));
  cJSON *cells = put(row, "cells", cJSON_CreateObject());
  for (size_t i = 0; i < vr_item_count(headings) && i < vr_item_count(witness->cells); i++)
    put_keyed(cells, vr_text_of(headings.items[i]), json_of(witness->cells.items[i]));
}

static void fill_finding(cJSON *object, const vr_finding *finding) {
  put_verdict(object, finding->verdict);
  put_format(object, finding->format);
  put_location(object, finding->location);
  put(object, "source", string(finding->source));
  put(object, "turn", string_or_null(finding->turn));
  put(object, "more_turns", count(finding->more_turns));
  put(object, "summary", string(finding->summary));
  put(object, "message", string_or_null(finding->message));
  put(object, "values", finding->values.kind == VR_RECORD ? json_of(finding->values) : cJSON_CreateObject());
  put(object, "offenders", count(finding->offenders));
  cJSON *rows = put(object, "rows", cJSON_CreateArray());
  for (size_t i = 0; i < finding->witness_count; i++)
    fill_row(append(rows, cJSON_CreateObject()), &finding->witnesses[i], finding->headings);
}

static void fill_rule(cJSON *rule, const vr_outcome *outcome) {
  put(rule, "name", string(outcome->name));
  put(rule, "title", string_or_null(outcome->title));
  put(rule, "run", string(outcome->run));
  put(rule, "tags", outcome->tags.kind == VR_LIST ? json_of(outcome->tags) : cJSON_CreateArray());
  put(rule, "severity", cJSON_CreateString(outcome->is_warning ? "warning" : "error"));
  put_location(rule, outcome->location);
  put_verdict(rule, outcome->verdict);
  cJSON *formats = put(rule, "formats", cJSON_CreateArray());
  for (size_t i = 0; i < outcome->format_count; i++) {
    cJSON *format = append(formats, cJSON_CreateObject());
    put_format(format, outcome->formats[i].format);
    put_verdict(format, outcome->formats[i].verdict);
    put(format, "reason", string_or_null(outcome->formats[i].reason));
  }
  cJSON *findings = put(rule, "findings", cJSON_CreateArray());
  for (size_t i = 0; i < outcome->finding_count; i++)
    fill_finding(append(findings, cJSON_CreateObject()), &outcome->findings[i]);
}

// Prints and frees the document. cJSON lays it out with tabs, which no string holds bare; they become spaces.
static void finish(vr_buffer *out, cJSON *document) {
  char *json = cJSON_Print(document);
  if (!json) vr_out_of_memory();
  for (const char *at = json; *at; at++) {
    if (*at == '\t')
      vr_buffer_puts(out, at[-1] == ':' ? " " : "  ");
    else
      vr_buffer_putc(out, *at);
  }
  vr_buffer_putc(out, '\n');
  cJSON_free(json);
  cJSON_Delete(document);
}

// A report without a verdict has every key that one with a verdict has.
static void write_report(vr_buffer *out, const vr_results *results, const vr_report *report) {
  vr_tally tally = vr_tally_of(report);
  bool is_error = results->kind == VR_RESULTS_ERROR;
  cJSON *document = cJSON_CreateObject();
  put(document, "vrule_report", count(SCHEMA_VERSION));
  put(document, "verdict", cJSON_CreateString(is_error ? "error" : vr_verdict_name(tally.worst)));
  put(document, "exit_code", count(vr_results_exit_code(results)));
  put(document, "error", string_or_null(results->error));
  cJSON *summary = put(document, "summary", cJSON_CreateObject());
  static const vr_verdict order[VR_VERDICT_COUNT] = {VR_VERDICT_PASS, VR_VERDICT_FAIL, VR_VERDICT_UNCHECKED,
                                                     VR_VERDICT_WARN, VR_VERDICT_SKIP, VR_VERDICT_WAIVED};
  for (size_t i = 0; i < VR_COUNT(order); i++)
    put(summary, vr_verdict_name(order[i]), count(tally.counts[order[i]]));
  cJSON *rules = put(document, "rules", cJSON_CreateArray());
  for (size_t i = 0; i < report->outcomes.count; i++)
    fill_rule(append(rules, cJSON_CreateObject()), &report->outcomes.items[i]);
  finish(out, document);
}

void vr_write_json_verdicts(vr_buffer *out, const vr_results *results, bool colour) {
  (void)colour;
  write_report(out, results, results->report);
}

void vr_write_json_error(vr_buffer *out, const vr_results *results, bool colour) {
  (void)colour;
  write_report(out, results, &(vr_report){0});
}

static void fill_answer(cJSON *object, const vr_answer *answer) {
  bool is_absent = vr_is_absent(answer->value);
  vr_buffer reason = {0};
  if (is_absent) vr_print_absence(&reason, answer->value);
  put(object, "run", string_or_null(answer->run));
  put(object, "format", string_or_null(answer->format));
  put(object, "type", is_absent ? cJSON_CreateNull() : cJSON_CreateString(vr_kind_name(answer->value.kind)));
  put(object, "value", json_of(answer->value));
  put(object, "reason", string_or_null(vr_buffer_text(&reason)));
  vr_buffer_free(&reason);
}

void vr_write_json_answers(vr_buffer *out, const vr_results *results, bool colour) {
  (void)colour;
  cJSON *document = cJSON_CreateObject();
  put(document, "vrule_query", count(SCHEMA_VERSION));
  put(document, "exit_code", count(vr_results_exit_code(results)));
  cJSON *list = put(document, "results", cJSON_CreateArray());
  vr_answers answers = vr_answers_of(results->report);
  for (size_t i = 0; i < answers.count; i++)
    fill_answer(append(list, cJSON_CreateObject()), &answers.items[i]);
  free(answers.items);
  finish(out, document);
}

bool vr_is_json_report(vr_text contents) {
  return vr_text_starts(contents, "{\n  \"vrule_report\":") ||
         vr_text_starts(contents, "{\n  \"vrule_query\":");
}
