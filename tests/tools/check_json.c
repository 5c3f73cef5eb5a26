// Runs the JSON scanner over each file given, and prints "ok" or the error, one line a file.
#include "runtime/syntax/json/json.h"

#include <stdio.h>

int main(int argc, char **argv) {
  int status = 0;
  for (int i = 1; i < argc; i++) {
    vr_error error;
    vr_input input = {.path = argv[i], .shown = argv[i]};
    vr_json *json = vr_json_open(&input, (vr_json_options){0}, &error);
    vr_json_skip(json);
    bool is_sound = vr_json_close(json, vr_json_finish(json));
    puts(is_sound ? "ok" : error.message);
    if (!is_sound) status = 1;
  }
  return status;
}
