// Quotes words for a POSIX shell.
#include "driver/commands/quote.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"

static void add_quoted(vr_buffer *out, const char *word) {
  vr_buffer_putc(out, '\'');
  for (; *word; word++) {
    if (*word == '\'') vr_buffer_puts(out, "'\\'");
    vr_buffer_putc(out, *word);
    if (*word == '\'') vr_buffer_putc(out, '\'');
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
