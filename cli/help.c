// Writes the output of --help and --version.
#include <string.h>

#include "cli/options.h"
#include "driver/packs/standard.h"
#include "runtime/reports/kinds.h"
#include "runtime/reports/layout.h"

static void write_usage(vr_command_set commands, vr_buffer *out) {
  vr_grid grid = {.columns = 2};
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++) {
    if (!(commands & VR_ONLY(command))) continue;
    vr_text form, help;
    for (const char *rest = vr_commands[command].usage; vr_take_usage(&rest, &form, &help);) {
      vr_grid_text(&grid, form, VR_UNCUT);
      vr_grid_text(&grid, help, VR_UNCUT);
    }
  }
  vr_buffer_puts(out, "Usage:\n");
  vr_grid_finish(&grid, 2, out);
}

static void write_options(vr_command_set commands, vr_buffer *out) {
  vr_grid grid = {.columns = 2};
  for (const vr_option_row *option = vr_options; option < vr_options + VR_OPTION_COUNT; option++) {
    if (!(commands & option->commands)) continue;
    vr_grid_text(&grid, vr_option_form(option, &grid.arena), VR_UNCUT);
    vr_grid_text(&grid, vr_text_from(option->help), VR_UNCUT);
  }
  vr_buffer_puts(out, "\nOptions:\n");
  vr_grid_finish(&grid, 2, out);
}

// Whether any of the commands can write this kind of report.
static bool can_write(vr_command_set commands, const vr_report_kind *kind) {
  // `vrun mutate` has writers of its own, in authoring/mutate/reports.c.
  if (commands == VR_ONLY(VR_COMMAND_MUTATE)) return strstr("text json junit", kind->name) != NULL;
  vr_command_set answering = VR_ONLY(VR_COMMAND_QUERY) | VR_ONLY(VR_COMMAND_SHOW);
  vr_command_set diff = VR_ONLY(VR_COMMAND_DIFF);
  return ((commands & answering) && kind->write[VR_RESULTS_ANSWERS]) ||
         ((commands & diff) && kind->write[VR_RESULTS_DIFF]) ||
         ((commands & ~(answering | diff)) && kind->write[VR_RESULTS_VERDICTS]);
}

// The first kind of report from this one on that the commands can write, or else the end of the list.
static const vr_report_kind *next_kind(vr_command_set commands, const vr_report_kind *kind) {
  while (kind->name && !can_write(commands, kind))
    kind++;
  return kind;
}

static void write_terms(vr_command_set commands, vr_buffer *out) {
  size_t start = out->len;
  if (vr_usage_mentions(commands, "PACK")) {
    vr_buffer_puts(
        out, "\nPACK is a .vrule file, a directory of them, a .vpack, a legacy .json, or a built-in pack:");
    for (const vr_standard_pack *pack = vr_standard_packs; pack->name; pack++)
      vr_buffer_printf(out, "%s%s", (pack - vr_standard_packs) % 4 ? "  " : "\n  ", pack->name);
  }
  if (vr_usage_mentions(commands, "INPUT"))
    vr_buffer_puts(out, "\nINPUT is one run: a trace, a log, or a directory with everything under it.");
  if (commands & vr_options[VR_OPTION_REPORT].commands) {
    vr_buffer_puts(out, "\nKIND is");
    for (const vr_report_kind *kind = next_kind(commands, vr_report_kinds), *next; kind->name; kind = next) {
      next = next_kind(commands, kind + 1);
      vr_buffer_printf(out, " %s%s", kind->name,
                       !next->name                           ? "."
                       : next_kind(commands, next + 1)->name ? ","
                                                             : " or");
    }
  }
  if (out->len > start) vr_buffer_putc(out, '\n');
}

static void write_exits(vr_command_set commands, vr_buffer *out) {
  vr_buffer_puts(out, "\nExit status:\n");
  for (const vr_exit_row *row = vr_exits; row->meaning; row++)
    if (commands & row->commands) vr_buffer_printf(out, "  %-3d %s\n", (int)row->code, row->meaning);
}

static void write_help(const vr_arguments *arguments, vr_buffer *out) {
  vr_command_set commands =
      arguments->command_is_named ? VR_ONLY(arguments->command) : vr_commands_of(arguments->program);
  write_usage(commands, out);
  write_options(commands, out);
  write_terms(commands, out);
  write_exits(commands, out);
}

bool vr_help_or_version(const vr_arguments *arguments, vr_buffer *out) {
  if (vr_option_value(arguments, VR_OPTION_HELP))
    write_help(arguments, out);
  else if (vr_option_value(arguments, VR_OPTION_VERSION))
    vr_buffer_printf(out, "%s %s\n", arguments->program, VR_VERSION);
  else
    return false;
  return true;
}
