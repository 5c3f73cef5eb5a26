// Quotes words for a POSIX shell.
#include "driver/commands/quote.h"

#include <ctype.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"

// Reports spell control characters out, which only $'...' reads back.
static void add_escaped(vr_buffer *out, const char *word) {
  vr_buffer_puts(out, "$'");
  for (; *word; word++) {
    if (*word == '\n')
      vr_buffer_puts(out, "\\n");
    else if (iscntrl((unsigned char)*word))
      vr_buffer_printf(out, "\\%03o", (unsigned)(unsigned char)*word);
    else
      vr_buffer_printf(out, "%s%c", strchr("\\'", *word) ? "\\" : "", *word);
  }
  vr_buffer_putc(out, '\'');
}

static void add_quoted(vr_buffer *out, const char *word) {
  for (const char *at = word; *at; at++) {
    if (!iscntrl((unsigned char)*at)) continue;
    add_escaped(out, word);
    return;
  }
  vr_buffer_putc(out, '\'');
  for (; *word; word++) {
    if (*word == '\'') vr_buffer_puts(out, "'\\'");
    vr_buffer_putc(out, *word);
  }
  vr_buffer_putc(out, '\'');
}

void vr_quote_word(vr_buffer *out, const char *word) {
  if (*word && !word[strspn(word, PLAIN)])
    vr_buffer_puts(out, word);
  else
    add_quoted(out, word);
}

void vr_quote_words(vr_buffer *out, const char *const *words) {
  for (size_t i = 0; words[i]; i++) {
    if (i) vr_buffer_putc(out, ' ');
    // A shell would take such a program for an assignment.
    if (i == 0 && strchr(words[i], '='))
      add_quoted(out, words[i]);
    else
      vr_quote_word(out, words[i]);
  }
}

void vr_quote_exec(vr_buffer *out, const vr_exec *exec) {
  if (exec->cwd) {
    vr_buffer_puts(out, exec->cwd[0] == '-' ? "cd ./" : "cd ");
    vr_quote_word(out, exec->cwd);
    vr_buffer_puts(out, " && ");
  }
  for (size_t i = 0; i < exec->env_count; i++) {
    vr_quote_word(out, exec->env[i].name);
    vr_buffer_putc(out, '=');
    vr_quote_word(out, exec->env[i].value);
    vr_buffer_putc(out, ' ');
  }
  vr_quote_words(out, exec->argv);
}
