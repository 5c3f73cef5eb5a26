// Opens each run of a command line, and evaluates it.
#include "driver/runs.h"

#include "driver/files/files.h"

#include <sys/stat.h>
#include <unistd.h>

static bool add_log(vr_runs *runs, const char *path, vr_error *error) {
  bool is_stdin = strcmp(path, "-") == 0;
  vr_log log = {path, is_stdin ? "<stdin>" : path, -1};
  for (size_t i = 0; i < runs->logs.count; i++)
    if (strcmp(runs->logs.items[i].shown, log.shown) == 0) return true;
  struct stat about;
  if (!is_stdin && stat(path, &about) != 0) return vr_fail_on_file(error, path);
  if (!is_stdin && S_ISDIR(about.st_mode))
    return VR_FAIL(error, "%s: --log takes a file, not a directory", path);
  if ((is_stdin || !S_ISREG(about.st_mode)) && !vr_spool(path, log.shown, &log.copy, error)) return false;
  VR_PUSH(runs->logs, log);
  return true;
}

// Every input is looked at first, so that a mistake in the last is reported before the others are evaluated.
static bool looks_like_input(const char *path, vr_error *error) {
  vr_text name = vr_text_from(path);
  if (vr_text_is(name, "-"))
    return VR_FAIL(error, "an INPUT cannot be standard input; for a log, use --log -");
  if (name.len == 0) return VR_FAIL(error, "an INPUT's path is empty");
  if (access(path, F_OK) != 0) return vr_fail_on_file(error, path);
  // A pack given as an input would be taken for a log, and its rules would silently not run.
  if ((vr_named_as_source(name) || vr_text_ends(name, ".vpack")) && !vr_is_folder(path))
    return VR_FAIL(error, "%s: it is a pack, not an INPUT; one pack can bring in others with `use`", path);
  return true;
}

bool vr_runs_prepare(vr_runs *runs, const vr_words *inputs, const vr_words *logs, vr_error *error) {
  runs->inputs = inputs;
  for (size_t i = 0; i < inputs->count; i++)
    if (!looks_like_input(inputs->items[i], error)) return false;
  for (size_t i = 0; i < logs->count; i++)
    if (!add_log(runs, logs->items[i], error)) return false;
  return true;
}

size_t vr_runs_count(const vr_runs *runs) {
  return runs->inputs->count ? runs->inputs->count : 1;
}

bool vr_runs_add_logs(const vr_runs *runs, vr_run *run, vr_error *error) {
  bool ok = true;
  for (size_t i = 0; ok && i < runs->logs.count; i++) {
    const vr_log *log = &runs->logs.items[i];
    ok = log->copy >= 0 ? vr_run_add_spooled_log(run, log->copy, log->shown, error)
                        : vr_run_add_log(run, log->path, log->shown, error);
  }
  return ok;
}

static bool open_run(const vr_runs *runs, size_t index, bool takes_any_file, struct vr_mpi_group *group,
                     vr_run *run, vr_error *error) {
  *run = (vr_run){.name = runs->logs.count ? runs->logs.items[0].shown : ""};
  if (runs->inputs->count) {
    if (!vr_run_open_in_group(run, runs->inputs->items[index], group, error)) return false;
    if (!takes_any_file && !vr_run_require_known(run, error)) return false;
  }
  return vr_runs_add_logs(runs, run, error);
}

bool vr_runs_open(const vr_runs *runs, size_t index, bool takes_any_file, vr_run *run, vr_error *error) {
  return open_run(runs, index, takes_any_file, NULL, run, error);
}

bool vr_reads_any_file(const vr_job *job) {
  const vr_pack *pack = job->pack;
  for (size_t i = 0; i < pack->rules.count; i++) {
    if (job->selected && !job->selected[i]) continue;
    vr_links queries = pack->rules.items[i].queries;
    for (size_t at = 0; at < queries.count; at++) {
      const vr_query *query = &pack->queries.items[vr_pack_link(pack, queries, at)];
      bool is_by_glob = query->origin == VR_FROM_JSON || query->origin == VR_FROM_CSV;
      if (query->table == VR_T_FILES || query->table == VR_T_CODE ||
          (is_by_glob && query->table == VR_T_ROWS))
        return true;
    }
  }
  return false;
}

bool vr_runs_evaluate(const vr_runs *runs, const vr_job *job, vr_report *report, vr_error *error) {
  bool ok = true, takes_any_file = vr_reads_any_file(job);
  for (size_t i = 0; ok && i < vr_runs_count(runs); i++) {
    vr_run run;
    ok = open_run(runs, i, takes_any_file, job->group, &run, error) &&
         vr_evaluate_run(job, &run, report, error);
    vr_run_close(&run);
  }
  return ok;
}

void vr_runs_free(vr_runs *runs) {
  for (size_t i = 0; i < runs->logs.count; i++)
    if (runs->logs.items[i].copy >= 0) close(runs->logs.items[i].copy);
  free(runs->logs.items);
  *runs = (vr_runs){0};
}

bool vr_pack_reads_input(const vr_pack *pack) {
  for (size_t i = 0; i < pack->code.count; i++)
    if (vr_reads_facts(pack->code.items[i].op)) return true;
  return pack->queries.count > 0;
}
