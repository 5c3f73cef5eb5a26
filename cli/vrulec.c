// vrulec: checks and compiles packs.
#include "cli/options.h"
#include "common/pack_file.h"
#include "compiler/explain.h"
#include "compiler/legacy/rules.h"
#include "driver/files.h"
#include "driver/load.h"
#include "runtime/reports/results.h"

#include <unistd.h>

static bool write_pack(const vr_arguments *arguments, vr_loaded *loaded, vr_buffer *out, vr_error *error) {
  const char *emit = vr_option_value(arguments, VR_OPTION_EMIT);
  const char *path = vr_option_value(arguments, VR_OPTION_OUTPUT);
  if (!emit && !path) return true;
  vr_target target;
  if (!vr_target_choose(&target, path ? path : "-", &arguments->operands, &loaded->sources.arena, error))
    return false;
  if (!emit && target.kind == VR_TARGET_STDOUT && isatty(STDOUT_FILENO))
    return VR_FAIL(error, "will not write a compiled pack to a terminal");
  if (!emit)
    vr_pack_encode(out, &loaded->pack);
  else if (strcmp(emit, "sql") == 0)
    vr_explain_sql(out, &loaded->pack);
  else
    vr_explain_bytecode(out, &loaded->pack);
  return vr_target_write(&target, vr_buffer_text(out), error);
}

static bool import(const vr_arguments *arguments, vr_arena *arena, vr_error *error) {
  if (arguments->operands.count != 1) return VR_FAIL(error, "import takes one RULES.json; see vrulec --help");
  const char *from = arguments->operands.items[0], *to = vr_option_value(arguments, VR_OPTION_OUTPUT);
  vr_text text;
  vr_target target;
  return vr_read_whole(from, arena, &text, error) &&
         vr_legacy_import(from, vr_path_name(vr_text_from(from)), text, arena, &text, error) &&
         vr_target_choose_for_source(&target, to ? to : "-", &arguments->operands, arena, error) &&
         vr_target_write(&target, text, error);
}

static bool obey(const vr_arguments *arguments, vr_loaded *loaded, vr_buffer *out, vr_error *error) {
  if (vr_answer_about_program(arguments, out)) return vr_write_stdout(vr_buffer_text(out), error);
  const char *path = vr_option_value(arguments, VR_OPTION_OUTPUT);
  if (path && !*path) return VR_FAIL(error, "-o: the file's name is empty");
  if (arguments->command == VR_COMMAND_IMPORT) return import(arguments, &loaded->sources.arena, error);
  if (arguments->operands.count == 0) return VR_FAIL(error, "no PACK was given; see vrulec --help");
  bool compiled = vr_load_pack(loaded, arguments->operands.items, arguments->operands.count, error);
  vr_say_diagnostics(&loaded->diagnostics, arguments->colour);
  return compiled && write_pack(arguments, loaded, out, error);
}

int main(int argc, char **argv) {
  vr_console_start();
  vr_arguments arguments;
  vr_loaded loaded = {0};
  vr_buffer out = {0};
  vr_error error;
  bool ok = vr_parse_arguments(&arguments, VR_COMMAND_COMPILE, argc, argv, &error) &&
            obey(&arguments, &loaded, &out, &error);
  if (!ok && loaded.diagnostics.errors == 0) vr_say_error(arguments.program, &error, arguments.colour);
  vr_buffer_free(&out);
  vr_loaded_free(&loaded);
  vr_arguments_free(&arguments);
  return ok ? VR_EXIT_OK : VR_EXIT_NO_VERDICT;
}
