// The commands, options and exit codes of both programs, as data.
#ifndef VR_CLI_TABLES_H
#define VR_CLI_TABLES_H

#include "cli/subcommands.h"
#include "runtime/reports/results.h"

#define VR_COMMAND_ID(id, name, handler, form, usage) VR_COMMAND_##id,
typedef enum {
  VR_VRULEC_COMMANDS(VR_COMMAND_ID) VR_VRUN_COMMANDS(VR_COMMAND_ID) VR_COMMAND_COUNT
} vr_command;

typedef enum {
  VR_OPTION_STATEMENTS,
  VR_OPTION_DEFINE,
  VR_OPTION_LOG,
  VR_OPTION_RULE,
  VR_OPTION_TAG,
  VR_OPTION_LIST,
  VR_OPTION_BY,
  VR_OPTION_VERSUS,
  VR_OPTION_PACK,
  VR_OPTION_BASELINE,
  VR_OPTION_REPORT,
  VR_OPTION_VERBOSE,
  VR_OPTION_JOBS,
  VR_OPTION_TIMEOUT,
  VR_OPTION_NO_PUSHDOWN,
  VR_OPTION_CELL,
  VR_OPTION_SHARD,
  VR_OPTION_DRY_RUN,
  VR_OPTION_PROBE,
  VR_OPTION_OUT,
  VR_OPTION_KEEP,
  VR_OPTION_TEST,
  VR_OPTION_SEED,
  VR_OPTION_MIN_SCORE,
  VR_OPTION_OUTPUT,
  VR_OPTION_EMIT,
  VR_OPTION_CHECK,
  VR_OPTION_UPDATE,
  VR_OPTION_MAX_MEMORY,
  VR_OPTION_COLOR,
  VR_OPTION_HELP,
  VR_OPTION_VERSION,
  VR_OPTION_COUNT
} vr_option;

typedef unsigned vr_command_set;
#define VR_ONLY(command) (1U << (command))

typedef struct {
  const char *program;
  const char *name; // NULL if the command has none
  vr_form form;
  const char *usage;
} vr_command_row;

typedef struct {
  const char *name;
  const char *value; // what it takes, or NULL. Words between bars are the only values that it takes
  vr_command_set commands;
  const char *help;
  const char *alias;
} vr_option_row;

typedef struct {
  vr_exit_code code;
  vr_command_set commands;
  const char *meaning;
} vr_exit_row;

// A program's first command is its default one.
extern const vr_command_row vr_commands[VR_COMMAND_COUNT];
extern const vr_option_row vr_options[VR_OPTION_COUNT];
// In the order of the codes. One without a meaning ends the list.
extern const vr_exit_row vr_exits[];

vr_command_set vr_commands_of(const char *program);
// Whether the usage of any of the commands has a word such as "PACK".
bool vr_usage_mentions(vr_command_set commands, const char *word);
// Takes the first line off a command's usage. False if there is none.
bool vr_take_usage(const char **rest, vr_text *form, vr_text *help);
// Such as "-h, --help" or "--log FILE".
vr_text vr_option_form(const vr_option_row *option, vr_arena *arena);

#endif
