// The tables as bash, zsh and fish need them. The templates in packaging/completion hold the logic.
#include "packaging/fill/fill.h"

// What an option's value is completed with.
typedef enum { NOTHING, CHOICES, REPORT, FILES, FOLDERS } value_kind;

static value_kind kind_of_value(const vr_option_row *option) {
  if (option == &vr_options[VR_OPTION_REPORT]) return REPORT;
  if (strchr(option->value, '|')) return CHOICES;
  if (strcmp(option->value, "FILE") == 0 || strcmp(option->value, "PATH") == 0 ||
      strcmp(option->value, "PACK") == 0)
    return FILES;
  return strcmp(option->value, "DIR") == 0 ? FOLDERS : NOTHING;
}

static void write_choices(vr_buffer *out, const vr_option_row *option) {
  for (const char *byte = option->value; *byte; byte++)
    vr_buffer_add(out, (vr_text){*byte == '|' ? " " : byte, 1});
}

// Writes the inside of single quotes, with a backslash before each of the `special` bytes.
static void write_quoted(vr_buffer *out, vr_text text, const char *special) {
  for (size_t i = 0; i < text.len; i++) {
    if (strchr(special, text.ptr[i])) vr_buffer_putc(out, '\\');
    vr_buffer_add(out, text.ptr[i] == '\'' ? VR_TEXT_OF("'\\''") : vr_text_slice(text, i, i + 1));
  }
}

static bool is_default(const vr_fill_subject *subject, vr_command command) {
  return (subject->commands & (VR_ONLY(command) - 1)) == 0;
}

// The scripts call the command `default` while none is named.
static void write_names(vr_buffer *out, const vr_fill_subject *subject, vr_command_set commands,
                        const char *separator) {
  const char *before = "";
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++) {
    if (!(subject->commands & commands & VR_ONLY(command))) continue;
    const char *names[] = {is_default(subject, command) ? "default" : NULL, vr_commands[command].name};
    for (size_t i = 0; i < 2; i++) {
      if (!names[i]) continue;
      vr_buffer_printf(out, "%s%s", before, names[i]);
      before = separator;
    }
  }
}

static bool is_named(const vr_fill_subject *subject, vr_command command) {
  return (subject->commands & VR_ONLY(command)) && vr_commands[command].name;
}

static vr_text summary(vr_command command) {
  const char *usage = vr_commands[command].usage;
  vr_text form = {0}, help = {0};
  vr_take_usage(&usage, &form, &help);
  return help;
}

// A command with flags of its own takes none of the table's options but --help.
static vr_command_set commands_with(const vr_fill_subject *subject, vr_option option) {
  vr_command_set commands = subject->commands & vr_options[option].commands;
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++)
    if (vr_commands[command].form == VR_FORM_OWN_FLAGS && option != VR_OPTION_HELP)
      commands &= ~VR_ONLY(command);
  return commands;
}

void vr_fill_command_names(vr_buffer *out, const vr_fill_subject *subject) {
  size_t start = out->len;
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++)
    if (is_named(subject, command))
      vr_buffer_printf(out, "%s%s", out->len > start ? " " : "", vr_commands[command].name);
}

void vr_fill_pack_commands(vr_buffer *out, const vr_fill_subject *subject) {
  vr_command_set commands = 0;
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++)
    if (vr_usage_mentions(VR_ONLY(command), "PACK") || vr_usage_mentions(VR_ONLY(command), "SUITE"))
      commands |= VR_ONLY(command);
  write_names(out, subject, commands, " ");
}

void vr_fill_valued_options(vr_buffer *out, const vr_fill_subject *subject) {
  size_t start = out->len;
  for (vr_option option = 0; option < VR_OPTION_COUNT; option++)
    if (commands_with(subject, option) && vr_options[option].value)
      vr_buffer_printf(out, "%s%s", out->len > start ? " " : "", vr_options[option].name);
}

void vr_fill_bash_options(vr_buffer *out, const vr_fill_subject *subject) {
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++) {
    if (!(subject->commands & VR_ONLY(command))) continue;
    vr_buffer_puts(out, "      ");
    write_names(out, subject, VR_ONLY(command), " | ");
    vr_buffer_puts(out, ") offers=(");
    for (vr_option option = 0; option < VR_OPTION_COUNT; option++)
      if (commands_with(subject, option) & VR_ONLY(command))
        vr_buffer_printf(out, " %s", vr_options[option].name);
    vr_buffer_puts(out, " ) ;;\n");
  }
}

void vr_fill_bash_values(vr_buffer *out, const vr_fill_subject *subject) {
  static const char *const actions[] = {[CHOICES] = "offers=(",
                                        [REPORT] = "report=1",
                                        [FILES] = "compopt -o default",
                                        [FOLDERS] = "compopt -o dirnames"};
  for (vr_option option = 0; option < VR_OPTION_COUNT; option++) {
    const vr_option_row *row = &vr_options[option];
    if (!commands_with(subject, option) || !row->value || kind_of_value(row) == NOTHING) continue;
    vr_buffer_printf(out, "      %s) %s", row->name, actions[kind_of_value(row)]);
    if (kind_of_value(row) == CHOICES) write_choices(out, row);
    vr_buffer_puts(out, kind_of_value(row) == CHOICES ? ") ;;\n" : " ;;\n");
  }
}

void vr_fill_zsh_commands(vr_buffer *out, const vr_fill_subject *subject) {
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++) {
    if (!is_named(subject, command)) continue;
    vr_buffer_printf(out, "  '%s:", vr_commands[command].name);
    write_quoted(out, summary(command), "\\");
    vr_buffer_puts(out, "'\n");
  }
}

static void write_zsh_value(vr_buffer *out, const vr_option_row *row) {
  static const char *const actions[] = {
      [NOTHING] = " ", [CHOICES] = "(", [REPORT] = "->report", [FILES] = "_files", [FOLDERS] = "_files -/"};
  vr_buffer_putc(out, ':');
  write_quoted(out, vr_text_from(row->value), "\\:");
  vr_buffer_printf(out, ":%s", actions[kind_of_value(row)]);
  if (kind_of_value(row) != CHOICES) return;
  write_choices(out, row);
  vr_buffer_putc(out, ')');
}

void vr_fill_zsh_options(vr_buffer *out, const vr_fill_subject *subject) {
  for (vr_option option = 0; option < VR_OPTION_COUNT; option++) {
    const vr_option_row *row = &vr_options[option];
    if (!commands_with(subject, option)) continue;
    vr_buffer_puts(out, "[[ $command == (");
    write_names(out, subject, commands_with(subject, option), "|");
    const char *joint = row->name[1] == '-' ? "=" : "+";
    vr_buffer_printf(out, ") ]] &&\n  specs+=('*%s%s[", row->name, row->value ? joint : "");
    write_quoted(out, vr_text_from(row->help), "\\[]:");
    vr_buffer_putc(out, ']');
    if (row->value) write_zsh_value(out, row);
    vr_buffer_puts(out, "')\n");
  }
}

static void write_fish_help(vr_buffer *out, vr_text help) {
  vr_buffer_puts(out, " -d '");
  write_quoted(out, help, "\\");
  vr_buffer_puts(out, "'\n");
}

void vr_fill_fish_commands(vr_buffer *out, const vr_fill_subject *subject) {
  for (vr_command command = 0; command < VR_COMMAND_COUNT; command++) {
    if (!is_named(subject, command)) continue;
    vr_buffer_printf(out, "complete -c %s -n '__%s_awaits default' -a %s", subject->program, subject->program,
                     vr_commands[command].name);
    write_fish_help(out, summary(command));
  }
}

static void write_fish_value(vr_buffer *out, const vr_fill_subject *subject, const vr_option_row *row) {
  switch (kind_of_value(row)) {
  case NOTHING: vr_buffer_puts(out, " -x"); break;
  case FILES: vr_buffer_puts(out, " -r"); break;
  case FOLDERS: vr_buffer_puts(out, " -x -a '(__fish_complete_directories)'"); break;
  case REPORT: vr_buffer_printf(out, " -x -a '(__%s_reports)'", subject->program); break;
  case CHOICES:
    vr_buffer_puts(out, " -x -a '");
    write_choices(out, row);
    vr_buffer_putc(out, '\'');
    break;
  }
}

void vr_fill_fish_options(vr_buffer *out, const vr_fill_subject *subject) {
  for (vr_option option = 0; option < VR_OPTION_COUNT; option++) {
    const vr_option_row *row = &vr_options[option];
    if (!commands_with(subject, option)) continue;
    vr_buffer_printf(out, "complete -c %s -n '__%s_is ", subject->program, subject->program);
    write_names(out, subject, commands_with(subject, option), " ");
    vr_buffer_printf(out, "' %s %s", row->name[1] == '-' ? "-l" : "-s", row->name + strspn(row->name, "-"));
    if (row->value) write_fish_value(out, subject, row);
    write_fish_help(out, vr_text_from(row->help));
  }
}
