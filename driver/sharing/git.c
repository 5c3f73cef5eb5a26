// Runs git, to fetch one commit into a scratch repository and to read files from it.
#include "driver/sharing/git.h"

#include "driver/commands/clock.h"
#include "driver/commands/exec.h"
#include "driver/commands/folders.h"
#include "runtime/reports/layout.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WANTED "refs/vrule/wanted"

enum { TIME_LIMIT_S = 600, MOST_MIB = 256, MOST_WORDS = 32, LONGEST_MESSAGE = 1000 };

typedef struct {
  vr_git *git;
  const char *folder;
} repository;

static bool take(void *state, vr_channel channel, vr_text bytes, vr_error *error) {
  vr_buffer *kept = (vr_buffer *)state + channel;
  vr_buffer_add(kept, bytes);
  return kept->len <= (size_t)MOST_MIB << 20U || VR_FAIL(error, "git printed more than %d MiB", MOST_MIB);
}

// Git's message follows, on the same line.
static bool judge(const vr_exec *exec, vr_ending ending, vr_text said, vr_error *error) {
  vr_buffer why = {0};
  bool ok = vr_exec_judge(exec, ending, &why);
  if (said.len > LONGEST_MESSAGE) said.len = LONGEST_MESSAGE;
  for (const char *gap = ": "; !ok && said.len; gap = " ") {
    vr_text line = vr_text_trim(vr_take_line(&said));
    if (line.len) vr_buffer_printf(&why, "%s%.*s", gap, VR_SHOW(line));
  }
  if (!ok) vr_error_set(error, "%s", why.data);
  vr_buffer_free(&why);
  return ok;
}

// The user's configuration still holds, for the sake of credentials, proxies and mirrors.
static bool run(const repository *in, const char *const *words, vr_text *output, vr_error *error) {
  const char *allowed = getenv("GIT_ALLOW_PROTOCOL");
  const vr_env_variable env[] = {
      {"GIT_DIR", in->folder},
      {"GIT_ALLOW_PROTOCOL", allowed ? allowed : "file:git:http:https:ssh"},
      {"GIT_TERMINAL_PROMPT", "0"},
      {"SSH_ASKPASS", NULL},
      {"SSH_ASKPASS_REQUIRE", "never"},
      {"GCM_INTERACTIVE", "never"},
      {"GIT_NO_REPLACE_OBJECTS", "1"},
      {"GIT_DEFAULT_HASH", "sha1"},
      // Within a hook, these would lead git into the user's own repository.
      {"GIT_WORK_TREE", NULL},
      {"GIT_COMMON_DIR", NULL},
      {"GIT_INDEX_FILE", NULL},
      {"GIT_OBJECT_DIRECTORY", NULL},
      {"GIT_ALTERNATE_OBJECT_DIRECTORIES", NULL},
      {"GIT_QUARANTINE_PATH", NULL},
      {"GIT_NAMESPACE", NULL},
      {"GIT_SHALLOW_FILE", NULL},
      {"GIT_GRAFT_FILE", NULL},
  };
  const char *argv[MOST_WORDS] = {
      "git",       "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=", "-c",
      "gc.auto=0", "-c", "maintenance.auto=false"};
  size_t count = 0;
  while (argv[count])
    count++;
  while (*words)
    argv[count++] = *words++;
  vr_exec exec = {.argv = argv,
                  .env = env,
                  .env_count = VR_COUNT(env),
                  .cwd = in->git->cwd,
                  .timeout = TIME_LIMIT_S * VR_SECOND};
  vr_buffer printed[VR_CHANNEL_COUNT] = {0};
  vr_ending ending;
  bool ok = vr_exec_run(&exec, (vr_listener){take, printed}, &ending, error) &&
            judge(&exec, ending, vr_buffer_text(&printed[VR_STDERR]), error);
  if (output) *output = vr_text_copy(in->git->arena, vr_buffer_text(&printed[VR_STDOUT]));
  vr_buffer_free(&printed[VR_STDOUT]);
  vr_buffer_free(&printed[VR_STDERR]);
  return ok;
}

static bool find_commit(const repository *in, const char *name, vr_git_copy *copy, vr_error *error) {
  const char *peeled = vr_text_format(in->git->arena, "%s^{commit}", name).ptr;
  vr_text printed;
  if (!run(in, WORDS("rev-parse", "--verify", peeled), &printed, error)) return false;
  copy->commit = vr_text_copy(in->git->arena, vr_text_trim(printed)).ptr;
  return true;
}

static bool fetch_commit(const repository *in, vr_git_copy *copy, vr_error *error) {
  const char *refspec = vr_text_format(in->git->arena, "%s:" WANTED, copy->rev).ptr;
  if (!run(in, WORDS("init", "--quiet", "--bare", "--template="), NULL, error)) return false;
  if (run(in,
          WORDS("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1", "--", copy->url,
                refspec),
          NULL, error))
    return find_commit(in, WANTED, copy, error);
  // Only the whole history can give a shortened commit, and some servers give nothing less.
  vr_error first = *error;
  if (!vr_is_hex(copy->rev, 4, VR_SUM_DIGITS) && !strstr(first.message, "shallow")) return false;
  if (!run(in,
           WORDS("fetch", "--quiet", "--no-recurse-submodules", "--", copy->url, "+refs/heads/*:refs/heads/*",
                 "+refs/tags/*:refs/tags/*"),
           NULL, error))
    return false;
  return find_commit(in, copy->rev, copy, error) ||
         VR_FAIL(error, "it has no %s: %s", copy->rev, first.message);
}

// A revision is fetched once, so that all packs from it come from one commit.
static bool obtain(vr_git *git, vr_git_copy *copy, vr_error *error) {
  for (size_t i = 0; i < git->copies.count; i++) {
    const vr_git_copy *made = &git->copies.items[i];
    if (strcmp(made->url, copy->url) != 0) continue;
    if (strcmp(made->rev, copy->rev) != 0 && strcmp(made->commit, copy->rev) != 0) continue;
    *copy = *made;
    return true;
  }
  if (!git->scratch) git->scratch = vr_folder_temporary(git->arena, error);
  if (!git->scratch) return false;
  const char *scratch = vr_path_real(git->arena, git->scratch);
  copy->folder =
      vr_text_format(git->arena, "%s/%zu.git", scratch ? scratch : git->scratch, git->copies.count).ptr;
  if (!fetch_commit(&(repository){git, copy->folder}, copy, error)) return false;
  VR_APPEND(git->arena, git->copies, *copy);
  return true;
}

// Each entry is "MODE TYPE OBJECT SIZE\tPATH\0". A submodule's type is not blob.
static vr_candidates list_blobs(vr_text listing, vr_arena *arena) {
  const size_t mode = strlen("100644"), before_object = strlen("100644 blob ");
  vr_candidates blobs = {0};
  for (const char *entry = listing.ptr; entry < listing.ptr + listing.len; entry += strlen(entry) + 1) {
    const char *tab = strchr(entry, '\t');
    if (!tab || strlen(entry) < before_object || !vr_text_starts(vr_text_from(entry + mode), " blob "))
      continue;
    vr_text object = {entry + before_object, strcspn(entry + before_object, " ")};
    VR_APPEND(arena, blobs,
              (vr_candidate){tab + 1, vr_text_copy(arena, object).ptr,
                             strtoull(object.ptr + object.len, NULL, 10),
                             vr_text_starts(vr_text_from(entry), "100")});
  }
  return blobs;
}

static bool read_blob(void *in, const char *object, vr_text *text, vr_error *error) {
  return run(in, WORDS("cat-file", "blob", object), text, error);
}

bool vr_git_fetch(vr_git *git, vr_package *package, const char *rev, vr_error *error) {
  vr_git_copy copy = {.url = package->origin.git, .rev = rev};
  if (!obtain(git, &copy, error)) return false;
  package->commit = copy.commit;
  repository in = {git, copy.folder};
  const char *tree = vr_text_format(git->arena, "%s:%s", copy.commit, package->origin.path).ptr;
  vr_text listing;
  vr_error flaw;
  if (!run(&in, WORDS("ls-tree", "-r", "-z", "--long", "--full-tree", tree), &listing, &flaw))
    return VR_FAIL(error, "cannot list the folder `%s`: %s", package->origin.path, flaw.message);
  vr_candidates blobs = list_blobs(listing, git->arena);
  return vr_content_gather(&package->content, &blobs, read_blob, &in, git->arena, error);
}

void vr_git_finish(vr_git *git) {
  vr_error ignored;
  if (git->scratch) vr_folder_remove(git->scratch, &ignored);
}
