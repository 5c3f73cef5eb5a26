// The tables of commands, options and exit codes, which drive parsing, --help, the man pages and completion.
#include "cli/tables.h"

#define IN(command) VR_ONLY(VR_COMMAND_##command)
#define EVERYWHERE ((1U << VR_COMMAND_COUNT) - 1)
#define VRULEC_ROW(id, name, handler, form, usage) [VR_COMMAND_##id] = {"vrulec", name, form, usage},
#define VRUN_ROW(id, name, handler, form, usage) [VR_COMMAND_##id] = {"vrun", name, form, usage},

const vr_command_row vr_commands[VR_COMMAND_COUNT] = {VR_VRULEC_COMMANDS(VRULEC_ROW)
                                                          VR_VRUN_COMMANDS(VRUN_ROW)};

const vr_option_row vr_options[VR_OPTION_COUNT] = {
    [VR_OPTION_STATEMENTS] = {"-e", "STATEMENTS", IN(CHECK), "statements of the inline rule (repeatable)",
                              NULL},
    [VR_OPTION_DEFINE] = {"-D", "NAME=VALUE",
                          IN(CHECK) | IN(RUN) | IN(SHOW) | IN(DIFF) | IN(TEST) | IN(MUTATE),
                          "set a parameter of the pack (repeatable)", NULL},
    [VR_OPTION_LOG] = {"--log", "FILE", IN(CHECK) | IN(QUERY) | IN(SHOW) | IN(MUTATE),
                       "add a log to each run; - is standard input (repeatable)", NULL},
    [VR_OPTION_RULE] = {"--rule", "GLOB", IN(CHECK) | IN(RUN) | IN(TEST) | IN(MUTATE),
                        "only the rules with such a name (repeatable)", NULL},
    [VR_OPTION_TAG] = {"--tag", "TAG", IN(CHECK) | IN(RUN) | IN(TEST) | IN(MUTATE),
                       "only the rules with this tag (repeatable)", NULL},
    [VR_OPTION_LIST] = {"--list", NULL, IN(CHECK) | IN(RUN),
                        "list the rules and parameters, and check nothing", NULL},
    [VR_OPTION_BY] = {"--by", "EXPRESSION", IN(SHOW), "group the GPU time by this, such as op.name or module",
                      NULL},
    [VR_OPTION_VERSUS] = {"--vs", NULL, IN(DIFF), "the old runs come before this, and the new ones after",
                          NULL},
    [VR_OPTION_PACK] = {"--pack", "PACK", IN(DIFF), "measure with your own pack, which uses std/regression",
                        NULL},
    [VR_OPTION_BASELINE] = {"--baseline", "PATH", IN(CHECK) | IN(RUN),
                            "compare measures with a JSON report or a run; repeat to allow for noise", NULL},
    [VR_OPTION_REPORT] = {"--report", "KIND[:FILE]",
                          IN(MERGE) | IN(CHECK) | IN(RUN) | IN(QUERY) | IN(SHOW) | IN(DIFF) | IN(TEST) |
                              IN(MUTATE),
                          "write a report, to standard output or FILE (repeatable)", NULL},
    [VR_OPTION_VERBOSE] = {"--verbose", NULL, IN(MERGE) | IN(CHECK) | IN(RUN),
                           "say how many rows each passing check looked at and kept", NULL},
    [VR_OPTION_JOBS] = {"-j", "N",
                        IN(CHECK) | IN(RUN) | IN(QUERY) | IN(SHOW) | IN(DIFF) | IN(LEARN) | IN(MUTATE),
                        "at most N threads (default: one a processor), or N cells (default: 1)", NULL},
    [VR_OPTION_TIMEOUT] = {"--timeout", "TIME", IN(CHECK), "end the COMMAND after this long: 90s, 5min",
                           NULL},
    [VR_OPTION_NO_PUSHDOWN] = {"--no-pushdown", NULL, IN(CHECK) | IN(RUN) | IN(QUERY),
                               "filter no rows in SQL: slower, with the same results", NULL},
    [VR_OPTION_CELL] = {"--cell", "GLOB", IN(RUN), "run only the cells with such a name (repeatable)", NULL},
    [VR_OPTION_SHARD] = {"--shard", "I/N", IN(RUN), "run the I-th of N shares of the cells, from 1", NULL},
    [VR_OPTION_DRY_RUN] = {"--dry-run", NULL, IN(RUN), "print the cells' commands, and run none", NULL},
    [VR_OPTION_PROBE] = {"--probe", NULL, IN(RUN), "with --dry-run, do run the commands of output_of()",
                         NULL},
    [VR_OPTION_OUT] = {"--out", "DIR", IN(RUN), "where the commands' files go (default: under TMPDIR)", NULL},
    [VR_OPTION_KEEP] = {"--keep", NULL, IN(RUN), "keep those files even after a pass", NULL},
    [VR_OPTION_TEST] = {"--test", "TITLE", IN(TEST), "run only the test with this title (repeatable)", NULL},
    [VR_OPTION_SEED] = {"--seed", "N", IN(MUTATE), "chooses where the faults go (default: 1)", NULL},
    [VR_OPTION_MIN_SCORE] = {"--min-score", "SHARE", IN(MUTATE),
                             "pass if this share of the faults is caught: 80%, 0.8", NULL},
    [VR_OPTION_OUTPUT] = {"-o", "FILE", IN(COMPILE) | IN(IMPORT) | IN(LEARN),
                          "write the pack, or what is shown, to FILE", NULL},
    [VR_OPTION_EMIT] = {"--emit", "sql|bytecode", IN(COMPILE), "show the pack's SQL or its bytecode", NULL},
    [VR_OPTION_CHECK] = {"--check", NULL, IN(FMT), "change nothing, and exit 1 if a file would change", NULL},
    [VR_OPTION_UPDATE] = {"--update", NULL, IN(GET), "resolve each revision again, whatever is locked", NULL},
    [VR_OPTION_MAX_MEMORY] = {"--max-memory", "SIZE", EVERYWHERE,
                              "exit with code 2 rather than hold more memory: 512MiB, 2GB", NULL},
    [VR_OPTION_COLOR] = {"--color", "auto|always|never", EVERYWHERE,
                         "when to use colour (default: on a terminal)", NULL},
    [VR_OPTION_HELP] = {"--help", NULL, EVERYWHERE, "print this help", "-h"},
    [VR_OPTION_VERSION] = {"--version", NULL, EVERYWHERE, "print the version", NULL},
};

#define IN_VRULEC (IN(COMPILE) | IN(FMT) | IN(GET) | IN(IMPORT))
#define GIVES_VERDICTS (IN(CHECK) | IN(RUN) | IN(MERGE))

const vr_exit_row vr_exits[] = {
    {VR_EXIT_OK, EVERYWHERE, "nothing failed"},
    {VR_EXIT_FAILED, GIVES_VERDICTS, "a rule failed or was unchecked"},
    {VR_EXIT_FAILED, IN(QUERY), "a query has no value"},
    {VR_EXIT_FAILED, IN(SHOW), "the table that --by or --report asks for has no value"},
    {VR_EXIT_FAILED, IN(DIFF), "the new runs are a regression"},
    {VR_EXIT_FAILED, IN(TEST), "a test failed"},
    {VR_EXIT_FAILED, IN(MUTATE), "too many planted faults got through"},
    {VR_EXIT_FAILED, IN(FMT), "--check found a file that would change"},
    {VR_EXIT_NO_VERDICT, EVERYWHERE & ~IN_VRULEC,
     "no verdict: bad usage, a compile error, or a missing or damaged input"},
    {VR_EXIT_NO_VERDICT, IN(DIFF), "the runs are not comparable"},
    {VR_EXIT_NO_VERDICT, IN_VRULEC, "bad usage, a compile error, or a failure to read, fetch or write"},
    {VR_EXIT_SKIPPED, GIVES_VERDICTS, "every rule was skipped"},
    {0},
};

vr_command_set vr_commands_of(const char *program) {
  vr_command_set set = 0;
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++)
    if (strcmp(vr_commands[command].program, program) == 0) set |= VR_ONLY(command);
  return set;
}

bool vr_usage_mentions(vr_command_set commands, const char *word) {
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++)
    if ((commands & VR_ONLY(command)) && strstr(vr_commands[command].usage, word)) return true;
  return false;
}

bool vr_take_usage(const char **rest, vr_text *form, vr_text *help) {
  if (!**rest) return false;
  *form = (vr_text){*rest, strcspn(*rest, "\t")};
  *rest += form->len + 1;
  *help = (vr_text){*rest, strcspn(*rest, "\n")};
  *rest += help->len + 1;
  return true;
}

vr_text vr_option_form(const vr_option_row *option, vr_arena *arena) {
  return vr_text_trim(vr_text_format(arena, "%s%s%s %s", option->alias ? option->alias : "",
                                     option->alias ? ", " : "", option->name,
                                     option->value ? option->value : ""));
}
