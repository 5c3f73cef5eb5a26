// The source files of a pack: those that the command line names, and those that `use` brings.
#include "driver/sources.h"

#include "compiler/legacy/rules.h"
#include "driver/files.h"
#include "driver/standard.h"

#include <dirent.h>
#include <errno.h>

bool vr_source_is_standard(vr_text name) {
  return vr_text_starts(name, VR_STANDARD_PREFIX) && !vr_named_as_source(name) && !vr_named_as_legacy(name);
}

static const vr_known_source *find_known(const vr_sources *sources, vr_text name, const char *real) {
  for (size_t i = 0; i < sources->known.count; i++) {
    const vr_known_source *known = &sources->known.items[i];
    if (vr_text_equal(known->file.name, name) || (real && known->real && strcmp(known->real, real) == 0))
      return known;
  }
  return NULL;
}

void vr_sources_add(vr_sources *sources, vr_source_file file, const char *path, bool is_root) {
  const char *real = path ? vr_path_real(&sources->arena, path) : NULL;
  if (find_known(sources, file.name, real)) return;
  file = (vr_source_file){vr_text_copy(&sources->arena, file.name), vr_text_copy(&sources->arena, file.text)};
  VR_PUSH(sources->known, (vr_known_source){file, real});
  if (is_root) VR_PUSH(sources->roots, file);
}

static bool has_files(const vr_sources *sources) {
  for (size_t i = 0; i < sources->known.count; i++)
    if (!vr_source_is_standard(sources->known.items[i].file.name)) return true;
  return false;
}

bool vr_sources_add_root(vr_sources *sources, const char *path, vr_text text, vr_error *error) {
  vr_arena *arena = &sources->arena;
  vr_text folder = vr_text_copy(arena, vr_path_folder(vr_text_from(path)));
  if (!has_files(sources)) sources->folder = folder;
  const char *from = vr_path_real(arena, sources->folder.ptr), *to = vr_path_real(arena, folder.ptr);
  if (!from || !to) return vr_fail_on_file(error, path);
  vr_text way = vr_text_from(vr_path_between(arena, from, to));
  vr_text name = vr_text_from(vr_path_join(arena, way, vr_path_name(vr_text_from(path))));
  if (vr_named_as_legacy(name) && !vr_legacy_import(path, name, text, arena, &text, error)) return false;
  vr_sources_add(sources, (vr_source_file){name, text}, path, true);
  return true;
}

static int is_source_entry(const struct dirent *entry) {
  // Hidden files are editors' locks and the like.
  return entry->d_name[0] != '.' && vr_named_as_source(vr_text_from(entry->d_name));
}

static int by_name(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

static bool read_source(vr_sources *sources, const char *path, vr_text *text, vr_error *error) {
  errno = 0;
  if (!vr_is_regular_file(path))
    return errno ? vr_fail_on_file(error, path) : VR_FAIL(error, "%s: it is not a regular file", path);
  return vr_read_whole(path, &sources->arena, text, error);
}

bool vr_sources_add_folder(vr_sources *sources, const char *path, vr_error *error) {
  struct dirent **entries = NULL;
  int count = scandir(path, &entries, is_source_entry, by_name);
  if (count < 0) return vr_fail_on_file(error, path);
  bool ok = count > 0 || VR_FAIL(error, "%s: this directory is no pack: it has no .vrule file", path);
  const char *slash = vr_text_ends(vr_text_from(path), "/") ? "" : "/";
  for (int i = 0; i < count; i++) {
    const char *file = vr_text_format(&sources->arena, "%s%s%s", path, slash, entries[i]->d_name).ptr;
    vr_text text = {0};
    ok = ok && read_source(sources, file, &text, error) && vr_sources_add_root(sources, file, text, error);
    free(entries[i]);
  }
  free(entries);
  return ok;
}

static vr_text name_of_use(vr_arena *arena, vr_text from, vr_text path) {
  vr_text suffix = VR_TEXT_OF(VR_SOURCE_SUFFIX);
  if (vr_named_as_legacy(path)) suffix.len = 0;
  if (vr_named_as_source(path)) {
    suffix = vr_text_slice(path, path.len - suffix.len, path.len);
    path.len -= suffix.len;
  }
  if (vr_text_starts(path, VR_STANDARD_PREFIX)) return path;
  if (vr_source_is_standard(from)) suffix.len = 0;
  const char *tidy = vr_path_tidy(arena, vr_text_from(vr_path_join(arena, vr_path_folder(from), path)));
  return vr_text_format(arena, "%s%.*s", tidy, VR_SHOW(suffix));
}

// A file that two paths led to was carried under the first one's name, which ends in the same file name.
static bool find_carried(const vr_sources *sources, vr_text name, vr_source_file *found, vr_error *error) {
  size_t matches = 0;
  for (size_t i = 0; i < sources->known.count; i++) {
    if (!vr_text_equal(vr_path_name(sources->known.items[i].file.name), vr_path_name(name))) continue;
    *found = sources->known.items[i].file;
    matches++;
  }
  return matches == 1 || VR_FAIL(error, "the compiled pack does not carry %.*s", VR_SHOW(name));
}

static bool find_on_disk(vr_sources *sources, vr_text name, vr_source_file *found, vr_error *error) {
  const char *path = vr_path_join(&sources->arena, sources->folder, name);
  const char *real = vr_path_real(&sources->arena, path);
  if (!real) return vr_fail_on_file(error, path);
  // A compile error would quote the file, so a link must not lead a stranger's pack to just any file.
  bool is_legacy = vr_named_as_legacy(name);
  if (!(is_legacy ? vr_named_as_legacy : vr_named_as_source)(vr_text_from(real)))
    return VR_FAIL(error, "%s: it is a link to something other than a %s file", path,
                   is_legacy ? ".json" : VR_SOURCE_SUFFIX);
  const vr_known_source *known = find_known(sources, name, real);
  if (known) {
    *found = known->file;
    return true;
  }
  found->name = name;
  if (!read_source(sources, path, &found->text, error)) return false;
  if (is_legacy && !vr_legacy_import(path, name, found->text, &sources->arena, &found->text, error))
    return false;
  VR_PUSH(sources->known, (vr_known_source){*found, real});
  return true;
}

bool vr_sources_find(void *context, vr_text from, vr_text path, vr_source_file *found, vr_error *error) {
  vr_sources *sources = context;
  if (path.len == 0 || memchr(path.ptr, '\0', path.len))
    return VR_FAIL(error, "`use` needs the path of a .vrule file, or std/NAME");
  vr_text name = name_of_use(&sources->arena, from, path);
  const vr_known_source *known = find_known(sources, name, NULL);
  if (known) {
    *found = known->file;
    return true;
  }
  if (sources->is_closed) return find_carried(sources, name, found, error);
  if (vr_source_is_standard(name)) return vr_find_standard(name, found, error);
  if (vr_source_is_standard(from)) return VR_FAIL(error, "a built-in pack can use only built-in packs");
  return find_on_disk(sources, name, found, error);
}

vr_text vr_sources_path(vr_sources *sources, vr_text name) {
  const vr_known_source *known = find_known(sources, name, NULL);
  if (!known || !known->real) return name;
  const char *path = vr_path_join(&sources->arena, sources->folder, name);
  const char *tidy = vr_path_tidy(&sources->arena, vr_text_from(path));
  // After a link to a folder, `..` does not lead back.
  return vr_text_from(vr_is_same_file(path, tidy) ? tidy : path);
}

void vr_sources_free(vr_sources *sources) {
  vr_arena_free(&sources->arena);
  free(sources->known.items);
  free(sources->roots.items);
  *sources = (vr_sources){0};
}
