// The index.yaml of a .rpdb directory. The run reads the databases as it finds them; this reader only makes
// sure that none which the index lists is absent, since the rest would pass for the whole trace.
#include "runtime/input/bytes.h"
#include "runtime/input/lines.h"
#include "runtime/readers/reader.h"

#include <glob.h>
#include <inttypes.h>

typedef struct {
  const vr_input *input;
  vr_arena arena;
  vr_text folder; // the index's own, with its slash
  vr_text base;   // the value of `path`
  VR_ARRAY(vr_line) entries;
  bool in_files, in_brackets;
} package;

static bool recognise(const vr_input *input, const vr_head *head) {
  return (vr_text_ends(vr_text_from(input->path), ".yaml") ||
          vr_text_ends(vr_text_from(input->path), ".yml")) &&
         vr_text_contains(head->text, "rocpd_package_version");
}

static vr_text after(vr_text text, size_t count) {
  return vr_text_trim(vr_text_slice(text, count, text.len));
}

// Takes one scalar off the front of `rest`. A plain one ends at a comment or at any of `stops`.
static vr_text take_scalar(vr_text *rest, const char *stops) {
  vr_text text = *rest;
  bool quoted = vr_text_starts(text, "'") || vr_text_starts(text, "\"");
  size_t end = quoted;
  for (; end < text.len; end++) {
    bool comment = text.ptr[end] == '#' && (end == 0 || text.ptr[end - 1] == ' ');
    if (quoted ? text.ptr[end] == text.ptr[0] : comment || strchr(stops, text.ptr[end])) break;
  }
  *rest = after(text, quoted && end < text.len ? end + 1 : end);
  return vr_text_trim(vr_text_slice(text, quoted, end));
}

static void add_entry(package *self, vr_text entry, int64_t line) {
  if (entry.len) VR_PUSH(self->entries, (vr_line){.text = vr_text_copy(&self->arena, entry), .number = line});
}

// The value of `files` is one name, a [list], or the lines that follow, each with a dash or a part of a list.
static void take_files(package *self, vr_text value, int64_t line) {
  if (vr_text_starts(value, "- ")) value = after(value, 1);
  if (vr_text_starts(value, "[")) self->in_brackets = true;
  if (!self->in_brackets) add_entry(self, take_scalar(&value, ""), line);
  while (self->in_brackets && value.len && value.ptr[0] != '#') {
    if (value.ptr[0] == ']') self->in_brackets = false;
    if (strchr("[,]", value.ptr[0]))
      value = after(value, 1);
    else
      add_entry(self, take_scalar(&value, ",]"), line);
  }
}

static void take_line(package *self, const vr_line *line) {
  vr_text text = vr_text_trim(line->text);
  if (text.len == 0 || text.ptr[0] == '#') return;
  if (self->in_files && (self->in_brackets || vr_text_starts(text, "- ") || vr_text_starts(text, "["))) {
    take_files(self, text, line->number);
    return;
  }
  self->in_files = vr_text_starts(text, "files:");
  if (self->in_files) take_files(self, after(text, strlen("files:")), line->number);
  if (vr_text_starts(text, "path:")) {
    text = after(text, strlen("path:"));
    self->base = vr_text_copy(&self->arena, take_scalar(&text, ""));
  }
}

// Adds a path that glob() takes literally.
static void add_literal(vr_buffer *pattern, vr_text path) {
  for (size_t i = 0; i < path.len; i++) {
    if (strchr("*?[\\", path.ptr[i])) vr_buffer_putc(pattern, '\\');
    vr_buffer_putc(pattern, path.ptr[i]);
  }
}

static bool is_under(const char *path, vr_text folder) {
  return strncmp(path, folder.ptr, folder.len) == 0 && !strstr(path + folder.len - 1, "/../");
}

// Whether the entry names at least one file, and only files that the run will find beside or below the index.
static bool is_present(const package *self, vr_text entry) {
  vr_buffer pattern = {0};
  bool has_base = self->base.len && !vr_text_ends(self->folder, ".rpdb/");
  if (entry.ptr[0] != '/') {
    if (!has_base || self->base.ptr[0] != '/') add_literal(&pattern, self->folder);
    if (has_base) add_literal(&pattern, self->base);
    if (has_base) vr_buffer_putc(&pattern, '/');
  }
  vr_buffer_add(&pattern, entry);
  glob_t found = {0};
  bool present = glob(pattern.data, 0, NULL, &found) == 0;
  for (size_t i = 0; present && i < found.gl_pathc; i++)
    present = is_under(found.gl_pathv[i], self->folder);
  globfree(&found);
  vr_buffer_free(&pattern);
  return present;
}

static bool read_index(package *self, vr_error *error) {
  vr_lines *lines = vr_lines_open(self->input, VR_STREAM_CONSOLE, error);
  if (!lines) return false;
  for (vr_line line; vr_lines_next(lines, &line, error);)
    take_line(self, &line);
  bool failed = vr_lines_failed(lines);
  vr_lines_close(lines);
  if (failed) return false;
  return (self->entries.count && !self->in_brackets) ||
         VR_FAIL(error, "%s: it has no whole list of `files`", self->input->shown);
}

static bool find_folder(package *self, vr_error *error) {
  const char *path = self->input->path;
  const char *slash = strrchr(path, '/');
  char *folder =
      realpath(vr_text_format(&self->arena, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path).ptr, NULL);
  if (!folder) return vr_cannot_read(self->input->shown, error);
  self->folder = vr_text_format(&self->arena, "%s/", folder[1] ? folder : "");
  free(folder);
  return true;
}

// The index holds no process, so the survey stays empty.
static bool survey(const vr_input *input, vr_survey *found, vr_error *error) {
  (void)found;
  package self = {.input = input};
  bool ok = find_folder(&self, error) && read_index(&self, error);
  for (size_t i = 0; ok && i < self.entries.count; i++) {
    const vr_line *entry = &self.entries.items[i];
    if (!is_present(&self, entry->text))
      ok = VR_FAIL(error, "%s: line %" PRId64 ": it lists %s, which is not in its directory", input->shown,
                   entry->number, entry->text.ptr);
  }
  free(self.entries.items);
  vr_arena_free(&self.arena);
  return ok;
}

static vr_read_status scan(const vr_input *input, vr_sink *sink, vr_error *error) {
  (void)sink;
  return survey(input, NULL, error) ? VR_READ_OK : VR_READ_DAMAGED;
}

const vr_reader vr_rocpd_index_reader = {
    .name = "rocpd index",
    .why_no_run = "it only lists rocpd databases; give the directory that holds them",
    .recognise = recognise,
    .survey = survey,
    .scan = scan};
