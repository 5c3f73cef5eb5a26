// The tables of commands and options, which drive both parsing and --help.
#include "cli/options.h"

#include "driver/choice.h"
#include "driver/standard.h"
#include "runtime/reports/kinds.h"
#include "runtime/reports/layout.h"

#include <ctype.h>
#include <unistd.h>

#define IN(command) (1U << VR_COMMAND_##command)
#define EVERYWHERE ((1U << VR_COMMAND_COUNT) - 1)
#define VRULEC_ROW(id, name, handler, form, usage) [VR_COMMAND_##id] = {"vrulec", name, form, usage},
#define VRUN_ROW(id, name, handler, form, usage) [VR_COMMAND_##id] = {"vrun", name, form, usage},

static const struct {
  const char *program, *name;
  vr_form form;
  const char *usage;
} commands[VR_COMMAND_COUNT] = {VR_VRULEC_COMMANDS(VRULEC_ROW) VR_VRUN_COMMANDS(VRUN_ROW)};

static const struct {
  const char *name;
  const char *value; // what it takes, or NULL. Words between bars are the only values that it takes
  unsigned commands;
  const char *help;
  const char *alias;
} options[VR_OPTION_COUNT] = {
    [VR_OPTION_STATEMENTS] = {"-e", "STATEMENTS", IN(CHECK), "statements of the inline rule (repeatable)",
                              NULL},
    [VR_OPTION_DEFINE] = {"-D", "NAME=VALUE", IN(CHECK) | IN(RUN) | IN(TEST) | IN(MUTATE),
                          "set a parameter of the pack (repeatable)", NULL},
    [VR_OPTION_LOG] = {"--log", "FILE", IN(CHECK) | IN(QUERY) | IN(SHOW) | IN(MUTATE),
                       "add a log to each run; - is standard input (repeatable)", NULL},
    [VR_OPTION_RULE] = {"--rule", "GLOB", IN(CHECK) | IN(RUN) | IN(TEST) | IN(MUTATE),
                        "only the rules with such a name (repeatable)", NULL},
    [VR_OPTION_TAG] = {"--tag", "TAG", IN(CHECK) | IN(RUN) | IN(TEST) | IN(MUTATE),
                       "only the rules with this tag (repeatable)", NULL},
    [VR_OPTION_LIST] = {"--list", NULL, IN(CHECK) | IN(RUN),
                        "list the rules and parameters, and check nothing", NULL},
    [VR_OPTION_BASELINE] = {"--baseline", "PATH", IN(CHECK) | IN(RUN),
                            "compare measures with those of a JSON report or a run", NULL},
    [VR_OPTION_REPORT] = {"--report", "KIND[:FILE]",
                          IN(MERGE) | IN(CHECK) | IN(RUN) | IN(QUERY) | IN(TEST) | IN(MUTATE),
                          "write a report, to standard output or FILE (repeatable)", NULL},
    [VR_OPTION_JOBS] = {"-j", "N", IN(CHECK) | IN(RUN) | IN(QUERY) | IN(LEARN) | IN(MUTATE),
                        "at most N files at once (default: one a processor), or N cells (default: 1)", NULL},
    [VR_OPTION_TIMEOUT] = {"--timeout", "TIME", IN(CHECK), "end the COMMAND after this long: 90s, 5min",
                           NULL},
    [VR_OPTION_NO_PUSHDOWN] = {"--no-pushdown", NULL, IN(CHECK) | IN(RUN) | IN(QUERY),
                               "filter no rows in SQL: slower, with the same results", NULL},
    [VR_OPTION_CELL] = {"--cell", "GLOB", IN(RUN), "run only the cells with such a name (repeatable)", NULL},
    [VR_OPTION_SHARD] = {"--shard", "I/N", IN(RUN), "run the I-th of N shares of the cells, from 1", NULL},
    [VR_OPTION_DRY_RUN] = {"--dry-run", NULL, IN(RUN), "print the cells' commands, and run none", NULL},
    [VR_OPTION_OUT] = {"--out", "DIR", IN(RUN), "where the commands' files go (default: under TMPDIR)", NULL},
    [VR_OPTION_KEEP] = {"--keep", NULL, IN(RUN), "keep those files even after a pass", NULL},
    [VR_OPTION_SEED] = {"--seed", "N", IN(MUTATE), "chooses where the faults go (default: 1)", NULL},
    [VR_OPTION_MIN_SCORE] = {"--min-score", "SHARE", IN(MUTATE),
                             "pass if this share of the faults is caught: 80%, 0.8", NULL},
    [VR_OPTION_OUTPUT] = {"-o", "FILE", IN(COMPILE) | IN(IMPORT) | IN(LEARN),
                          "write the pack, or what is shown, to FILE", NULL},
    [VR_OPTION_EMIT] = {"--emit", "sql|bytecode", IN(COMPILE), "show the pack's SQL or its bytecode", NULL},
    [VR_OPTION_CHECK] = {"--check", NULL, IN(FMT), "change nothing, and exit 1 if a file would change", NULL},
    [VR_OPTION_UPDATE] = {"--update", NULL, IN(GET), "resolve each revision again, whatever is locked", NULL},
    [VR_OPTION_COLOR] = {"--color", "auto|always|never", EVERYWHERE,
                         "when to use colour (default: on a terminal)", NULL},
    [VR_OPTION_HELP] = {"--help", NULL, EVERYWHERE, "print this help", "-h"},
    [VR_OPTION_VERSION] = {"--version", NULL, EVERYWHERE, "print the version", NULL},
};

static bool has_command(const vr_arguments *arguments, vr_command command) {
  return strcmp(commands[command].program, arguments->program) == 0;
}

static bool has_option(const vr_arguments *arguments, vr_option option) {
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++)
    if (has_command(arguments, command) && (options[option].commands & 1U << command)) return true;
  return false;
}

vr_form vr_command_form(vr_command command) {
  return commands[command].form;
}

const char *vr_option_value(const vr_arguments *arguments, vr_option option) {
  const vr_words *values = &arguments->values[option];
  return values->count ? values->items[values->count - 1] : NULL;
}

static bool find_option(const vr_arguments *arguments, vr_text name, const char *word, vr_option *found,
                        vr_error *error) {
  // Dashes must not count towards a likeness, and `-list` is most likely `--list`.
  vr_text bare = {word + strspn(word, "-"), 0};
  bare.len = strcspn(bare.ptr, "=");
  vr_choice choice = {.suggestion.word = bare, .prefix = "--"};
  for (*found = 0; *found < VR_OPTION_COUNT; ++*found) {
    const char *known = options[*found].name, *alias = options[*found].alias;
    if (!has_option(arguments, *found)) continue;
    if (vr_text_is(name, known) || (alias && vr_text_is(vr_text_from(word), alias))) return true;
    if (known[1] == '-' && vr_choice_offer(&choice, vr_text_from(known + 2)))
      choice.suggestion = (vr_suggestion){.word = bare, .best = bare};
  }
  int length = (int)strcspn(word, "=");
  if (choice.suggestion.best.len) return vr_choice_fail(&choice, error, "unknown option %.*s", length, word);
  return VR_FAIL(error, "unknown option %.*s; see %s --help", length, word, arguments->program);
}

static bool is_among_choices(vr_option option, const char *value, vr_error *error) {
  const char *rest = options[option].value;
  if (!strchr(rest, '|')) return true;
  vr_choice choice = {.suggestion.word = vr_text_from(value)};
  for (; *rest; rest += strspn(rest, "|")) {
    vr_text word = {rest, strcspn(rest, "|")};
    if (vr_choice_offer(&choice, word)) return true;
    rest += word.len;
  }
  return vr_choice_fail(&choice, error, "%s cannot be '%s'", options[option].name, value);
}

// Reads the option at `**words`, and moves on to its value if that is the next word.
static bool take_option(vr_arguments *arguments, char ***words, vr_error *error) {
  const char *word = **words;
  bool is_long = word[1] == '-';
  vr_text name = {word, is_long ? strcspn(word, "=") : 2};
  const char *value = word[name.len] ? word + name.len + (word[name.len] == '=') : NULL;
  vr_option option = 0;
  if (!find_option(arguments, name, word, &option, error)) return false;
  if (!options[option].value) {
    VR_PUSH(arguments->values[option], word);
    return !value || VR_FAIL(error, "%s takes no value", options[option].name);
  }
  // Taking `--report` for a value would hide it, and leave its file stale.
  const char *next = (*words)[1];
  if (!value && next &&
      !(vr_text_starts(vr_text_from(next), "--") && (!next[2] || isalpha((unsigned char)next[2]))))
    value = *++*words;
  if (!value) return VR_FAIL(error, "%s needs a value: %s", options[option].name, options[option].value);
  VR_PUSH(arguments->values[option], value);
  return is_among_choices(option, value, error);
}

static bool find_command(const vr_arguments *arguments, vr_choice *choice, vr_command *found) {
  for (*found = 0; *found < VR_COMMAND_COUNT; ++*found)
    if (has_command(arguments, *found) && commands[*found].name &&
        vr_choice_offer(choice, vr_text_from(commands[*found].name)))
      return true;
  return false;
}

static void take_operand(vr_arguments *arguments, const char *word) {
  vr_command command = 0;
  // After -e every operand is an input, even a folder named `run`.
  bool may_name_command = !arguments->command_is_named && !arguments->values[VR_OPTION_STATEMENTS].count;
  if (arguments->operands.count == 0 && may_name_command &&
      find_command(arguments, &(vr_choice){.suggestion.word = vr_text_from(word)}, &command)) {
    arguments->command = command;
    arguments->command_is_named = true;
  } else {
    VR_PUSH(arguments->operands, word);
  }
}

static bool is_option(const vr_arguments *arguments, const char *word) {
  if (word[0] != '-' || word[1] == '\0') return false;
  // An expression may begin with a minus.
  bool awaits_expression = arguments->command == VR_COMMAND_QUERY && arguments->operands.count == 0;
  return !awaits_expression || word[1] == '-' || (isalpha((unsigned char)word[1]) && !strpbrk(word, "( "));
}

static bool options_suit_command(const vr_arguments *arguments, vr_error *error) {
  for (vr_option option = 0; option < VR_OPTION_COUNT; option++)
    if (arguments->values[option].count && !(options[option].commands & 1U << arguments->command))
      return VR_FAIL(error, "%s does not go with `%s %s`", options[option].name, arguments->program,
                     commands[arguments->command].name);
  return true;
}

bool vr_parse_arguments(vr_arguments *arguments, vr_command command, int argc, char **argv, vr_error *error) {
  *arguments = (vr_arguments){.program = commands[command].program, .command = command, .words = argv};
  vr_error later;
  bool ok = true, options_ended = false;
  for (char **words = argc ? argv + 1 : argv; *words; words++) {
    if (options_ended || !is_option(arguments, *words)) {
      take_operand(arguments, *words);
      if (commands[arguments->command].form != VR_FORM_OWN_FLAGS) continue;
      arguments->rest = words + 1;
      break;
    } else if (strcmp(*words, "--") != 0) {
      ok &= take_option(arguments, &words, ok ? error : &later);
    } else if (arguments->command == VR_COMMAND_CHECK) {
      arguments->rest = words + 1;
      break;
    } else {
      options_ended = true;
    }
  }
  const char *colour = vr_option_value(arguments, VR_OPTION_COLOR);
  if (colour && strcmp(colour, "always") == 0) arguments->colour = VR_COLOUR_ALWAYS;
  if (colour && strcmp(colour, "never") == 0) arguments->colour = VR_COLOUR_NEVER;
  return ok && options_suit_command(arguments, error);
}

void vr_arguments_free(vr_arguments *arguments) {
  free(arguments->operands.items);
  for (vr_option option = 0; option < VR_OPTION_COUNT; option++)
    free(arguments->values[option].items);
}

bool vr_refuse_misspelt_command(const vr_arguments *arguments, vr_error *error) {
  if (arguments->command_is_named || arguments->operands.count == 0) return true;
  const char *word = arguments->operands.items[0];
  if (!*word || strpbrk(word, "./") || access(word, F_OK) == 0) return true;
  vr_choice choice = {.suggestion.word = vr_text_from(word)};
  vr_command command = 0;
  find_command(arguments, &choice, &command);
  if (choice.suggestion.best.len)
    return vr_choice_fail(&choice, error, "'%s' is no command and no file", word);
  return VR_FAIL(error, "'%s' is no command and no file; see %s --help", word, arguments->program);
}

static void write_options(const vr_arguments *arguments, vr_buffer *out) {
  vr_grid grid = {.columns = 2};
  for (vr_option option = 0; option < VR_OPTION_COUNT; option++) {
    if (!has_option(arguments, option)) continue;
    const char *alias = options[option].alias, *value = options[option].value;
    vr_text form = vr_text_format(&grid.arena, "%s%s%s %s", alias ? alias : "", alias ? ", " : "",
                                  options[option].name, value ? value : "");
    vr_grid_text(&grid, vr_text_trim(form), VR_UNCUT);
    vr_grid_text(&grid, vr_text_from(options[option].help), VR_UNCUT);
  }
  vr_buffer_puts(out, "\nOptions:\n");
  vr_grid_finish(&grid, 2, out);
}

static void write_help(const vr_arguments *arguments, vr_buffer *out) {
  vr_grid grid = {.columns = 2};
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++) {
    if (!has_command(arguments, command)) continue;
    for (const char *rest = commands[command].usage; *rest; rest += strspn(rest, "\t\n")) {
      vr_text cell = {rest, strcspn(rest, "\t\n")};
      vr_grid_text(&grid, cell, VR_UNCUT);
      rest += cell.len;
    }
  }
  vr_buffer_puts(out, "Usage:\n");
  vr_grid_finish(&grid, 2, out);
  write_options(arguments, out);
  vr_buffer_puts(
      out, "\nPACK is a .vrule file, a directory of them, a .vpack, a legacy .json, or a built-in pack:");
  for (const vr_standard_pack *pack = vr_standard_packs; pack->name; pack++)
    vr_buffer_printf(out, "%s%s", (pack - vr_standard_packs) % 4 ? "  " : "\n  ", pack->name);
  if (has_command(arguments, VR_COMMAND_COMPILE)) {
    vr_buffer_puts(out, "\n\nExit status: 0 if the packs compile, 2 if not.\n");
    return;
  }
  vr_buffer_puts(out,
                 "\nINPUT is one run: a trace, a log, or a directory with everything under it.\nKIND is");
  for (const vr_report_kind *kind = vr_report_kinds(); kind->name; kind++)
    vr_buffer_printf(out, " %s%s", kind->name, !kind[1].name ? ".\n" : kind[2].name ? "," : " or");
  vr_buffer_puts(out, "\nExit status:\n"
                      "  0   nothing failed\n"
                      "  1   a rule failed or was unchecked, or a query has no value\n"
                      "  2   no verdict: bad usage, a compile error, or a missing or damaged input\n"
                      "  77  every rule was skipped\n");
}

bool vr_answer_about_program(const vr_arguments *arguments, vr_buffer *out) {
  if (vr_option_value(arguments, VR_OPTION_HELP))
    write_help(arguments, out);
  else if (vr_option_value(arguments, VR_OPTION_VERSION))
    vr_buffer_printf(out, "%s %s\n", arguments->program, VR_VERSION);
  else
    return false;
  return true;
}
