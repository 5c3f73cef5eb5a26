// The table of vrun's subcommands. A new one is a row here and a file in cli/vrun/ that defines its handler;
// the table of options in cli/options.c says which options it takes.
#ifndef VR_CLI_SUBCOMMANDS_H
#define VR_CLI_SUBCOMMANDS_H

// What follows a subcommand's name.
typedef enum {
  VR_FORM_SUBJECT,   // options, a PACK or an EXPRESSION, and inputs
  VR_FORM_OPERANDS,  // options and inputs
  VR_FORM_OWN_FLAGS, // words that its handler parses itself; no report is opened for it
} vr_form;

// X(id, name, handler, form, usage). Each line of the usage is a form, a tab and its help.
// clang-format off
#define VR_SUBCOMMANDS(X) \
  X(CHECK, "check", vr_obey_check, VR_FORM_SUBJECT, \
    "vrun [check] PACK INPUT...\tcheck each input against the pack's rules\n" \
    "vrun -e 'STATEMENTS' INPUT...\tcheck one rule, given inline\n" \
    "vrun PACK -- COMMAND...\trun a command, then check its output and files\n" \
    "vrun --list PACK\tlist a pack's rules, tags and parameters\n") \
  X(RUN, "run", vr_obey_run, VR_FORM_SUBJECT, \
    "vrun run SUITE\trun the suite's workloads, and check what they leave\n") \
  X(QUERY, "query", vr_obey_query, VR_FORM_SUBJECT, \
    "vrun query 'EXPRESSION' INPUT...\tprint a value or a table\n") \
  X(MERGE, "merge", vr_obey_merge, VR_FORM_OPERANDS, \
    "vrun merge REPORT.json...\tjoin the reports of shards or of separate runs\n") \
  X(SHOW, "show", vr_obey_show, VR_FORM_OPERANDS, \
    "vrun show INPUT...\tprint formats, tables, row counts and top names\n") \
  X(VALIDATE_ROCPD, "validate-rocpd", vr_obey_validate_rocpd, VR_FORM_OWN_FLAGS, \
    "vrun validate-rocpd FLAGS\tstand in for validate-rocpd.py; see its --help\n") \
  X(VALIDATE_PERFETTO, "validate-perfetto", vr_obey_validate_perfetto, VR_FORM_OWN_FLAGS, \
    "vrun validate-perfetto FLAGS\tstand in for validate-perfetto-proto.py\n") \
  X(VALIDATE_TIMEMORY, "validate-timemory", vr_obey_validate_timemory, VR_FORM_OWN_FLAGS, \
    "vrun validate-timemory FLAGS\tstand in for validate-timemory-json.py\n")
// clang-format on

#endif
