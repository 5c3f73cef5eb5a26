// Finds or makes a plain file that holds all of a SQLite database, without touching the input or its folder.
#include "runtime/syntax/sqlite/file.h"

#include "base/system.h"
#include "runtime/input/bytes.h"
#include "runtime/input/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <unistd.h>

// Sizes and offsets from https://www.sqlite.org/fileformat.html.
enum { HEADER = 100, PAGE_SIZE_AT = 16, CHANGES_AT = 24, PAGES_AT = 28, PAGES_VALID_AT = 92 };
enum { JOURNAL_HEADER = 28, WAL_HEADER = 32, WAL_PAGE_SIZE_AT = 8, WAL_SALT_AT = 16 };
enum { FRAME_HEADER = 24, FRAME_SALT_AT = 8, SALT = 8 };
enum { LOCK_BYTES_AT = 1 << 30, LOCK_BYTES = 512 };
// SQLite opens no path of much over 500 bytes, and resolves any link that would shorten one.
enum { LONGEST_PATH = 480 };
enum { COPY_PIECE = 1 << 20 };

static uint32_t big_endian(const uint8_t *bytes) {
  return (uint32_t)bytes[0] << 24U | (uint32_t)bytes[1] << 16U | (uint32_t)bytes[2] << 8U | bytes[3];
}

static const char *beside(vr_sqlite_file *file, const char *path, const char *ending) {
  return vr_text_format(&file->arena, "%s%s", path, ending).ptr;
}

// The log or journal belongs to the database's name before it was compressed.
static const char *sibling(vr_sqlite_file *file, const char *ending) {
  vr_text stem = vr_text_from(file->original);
  const char *plain = beside(file, file->original, ending);
  if (access(plain, F_OK) == 0 || !(vr_text_ends(stem, ".gz") || vr_text_ends(stem, ".zst"))) return plain;
  stem.len = (size_t)(strrchr(stem.ptr, '.') - stem.ptr);
  return vr_text_format(&file->arena, "%.*s%s", VR_SHOW(stem), ending).ptr;
}

// A file that is not there counts as an empty one.
static struct stat status_of(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && status.st_size > 0 ? status : (struct stat){0};
}

static bool is_same(const struct stat *a, const struct stat *b) {
  return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
         a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static bool read_start(const char *path, uint8_t *bytes, size_t size) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  bool whole = read(descriptor, bytes, size) == (ssize_t)size;
  close(descriptor);
  return whole;
}

// Rolling the journal back would give the trace less its last part. One that is kept between transactions
// has a header of zeroes.
static bool check_journal(vr_sqlite_file *file, vr_error *error) {
  static const uint8_t idle[JOURNAL_HEADER] = {0};
  const char *journal = sibling(file, "-journal");
  uint8_t header[JOURNAL_HEADER];
  if (status_of(journal).st_size == 0) return true;
  if (read_start(journal, header, sizeof header) && memcmp(header, idle, sizeof header) == 0) return true;
  return VR_FAIL(error, "%s: the -journal file beside it shows a write that has not finished",
                 file->input->shown);
}

// A writer whose journal is off or in memory leaves no file to show for it, only its lock.
static bool check_lock(const vr_sqlite_file *file, vr_error *error) {
  int descriptor = open(file->original, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return vr_cannot_read(file->input->shown, error);
  struct flock lock = {
      .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = LOCK_BYTES_AT, .l_len = LOCK_BYTES};
  bool is_locked = fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(descriptor);
  return !is_locked || VR_FAIL(error, "%s: another program has locked it for a write that has not finished",
                               file->input->shown);
}

static bool cannot_copy(const vr_sqlite_file *file, vr_error *error) {
  return VR_FAIL(error, "%s: cannot make a temporary copy (TMPDIR says where): %s", file->input->shown,
                 strerror(errno));
}

static bool copy_out(vr_sqlite_file *file, vr_stream *stream, const char *path, vr_error *error) {
  int out = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (out < 0) return cannot_copy(file, error);
  char *piece = vr_resize(NULL, COPY_PIECE, 1);
  bool ok = true;
  for (size_t got = COPY_PIECE; ok && got == COPY_PIECE;)
    ok = vr_stream_read(stream, piece, COPY_PIECE, &got, error) &&
         (vr_write_all(out, piece, got) || cannot_copy(file, error));
  free(piece);
  if (close(out) != 0 && ok) return cannot_copy(file, error);
  return ok;
}

static bool copy_database(vr_sqlite_file *file, vr_stream *stream, vr_error *error) {
  char *folder = (char *)beside(file, vr_temporary_folder(), "/vrule-XXXXXX");
  if (!mkdtemp(folder)) return cannot_copy(file, error);
  file->folder = folder;
  file->path = beside(file, folder, "/db");
  return copy_out(file, stream, file->path, error);
}

// How many frames the log's writer put there, whether or not they are sound, or -1 if the last is cut short.
// Frames with another salt are left over from before the log was last restarted.
static int64_t frames_written(const char *path) {
  uint8_t header[WAL_HEADER];
  uint8_t frame[FRAME_HEADER];
  if (!read_start(path, header, sizeof header)) return -1;
  off_t size = status_of(path).st_size;
  off_t step = FRAME_HEADER + (off_t)big_endian(header + WAL_PAGE_SIZE_AT);
  int descriptor = (size - WAL_HEADER) % step == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor < 0) return -1;
  int64_t count = 0;
  for (off_t at = WAL_HEADER; pread(descriptor, frame, sizeof frame, at) == sizeof frame; at += step)
    count += memcmp(frame + FRAME_SALT_AT, header + WAL_SALT_AT, SALT) == 0;
  close(descriptor);
  return count;
}

// Moves the log's frames into the database, and says how many there were, or -1.
static int64_t checkpoint(const char *path) {
  sqlite3 *handle = NULL;
  int frames = -1;
  int moved = -1;
  bool ok = sqlite3_open_v2(path, &handle, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
            sqlite3_exec(handle, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF", NULL, NULL,
                         NULL) == SQLITE_OK &&
            sqlite3_wal_checkpoint_v2(handle, NULL, SQLITE_CHECKPOINT_PASSIVE, &frames, &moved) == SQLITE_OK;
  sqlite3_close(handle);
  return ok && frames == moved ? frames : -1;
}

// SQLite stops without a word at the first frame that is damaged or uncommitted, so the frames are counted.
static bool fold_wal(vr_sqlite_file *file, vr_error *error) {
  struct stat status;
  if (lstat(file->wal, &status) == 0 && S_ISLNK(status.st_mode))
    return VR_FAIL(error, "%s: the -wal file beside it is a link, which could lead to any database's log",
                   file->input->shown);
  vr_input wal = {.path = file->wal, .shown = beside(file, file->input->shown, "-wal")};
  const char *copy = beside(file, file->path, "-wal");
  vr_stream *stream = vr_stream_open(&wal, VR_STREAM_BYTES, error);
  if (!stream) return false;
  bool copied = copy_out(file, stream, copy, error);
  vr_stream_close(stream);
  if (!copied || !vr_sqlite_file_unchanged(file, error)) return false;
  int64_t written = frames_written(copy);
  if (written >= 0 && checkpoint(file->path) == written) return true;
  return VR_FAIL(error, "%s: its write-ahead log is damaged, or ends in a write that has not finished",
                 file->input->shown);
}

static bool check_length(vr_sqlite_file *file, vr_error *error) {
  uint8_t header[HEADER];
  uint64_t needed = HEADER;
  file->size = (uint64_t)status_of(file->path).st_size;
  if (read_start(file->path, header, sizeof header)) {
    uint64_t page = big_endian(header + PAGE_SIZE_AT) >> 16U;
    if (page <= 1) page = 1U << 16U;
    needed = (file->size + page - 1) / page * page;
    if (big_endian(header + PAGES_AT) &&
        big_endian(header + CHANGES_AT) == big_endian(header + PAGES_VALID_AT))
      needed = page * big_endian(header + PAGES_AT);
  }
  if (file->size >= needed) return true;
  return VR_FAIL(error, "%s: byte %" PRIu64 ": the database is cut short; it needs %" PRIu64 " bytes",
                 file->input->shown, file->size, needed);
}

bool vr_sqlite_file_open(vr_sqlite_file *file, const vr_input *input, vr_error *error) {
  *file = (vr_sqlite_file){.input = input, .descriptor = -1};
  char *resolved = realpath(input->path, NULL);
  if (!resolved) return vr_cannot_read(input->shown, error);
  file->path = file->original = beside(file, resolved, "");
  free(resolved);
  file->wal = sibling(file, "-wal");
  file->seen = status_of(file->original);
  file->wal_seen = status_of(file->wal);
  if (!check_journal(file, error)) return false;

  vr_stream *stream = vr_stream_open(input, VR_STREAM_BYTES, error);
  if (!stream) return false;
  bool has_wal = file->wal_seen.st_size > 0;
  bool needs_copy = has_wal || vr_stream_is_compressed(stream) || strlen(file->original) > LONGEST_PATH;
  bool ok = (has_wal || check_lock(file, error)) && (!needs_copy || copy_database(file, stream, error));
  vr_stream_close(stream);
  if (!ok || (has_wal && !fold_wal(file, error)) || !check_length(file, error)) return false;
  file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
  return file->descriptor >= 0 || vr_cannot_read(input->shown, error);
}

void vr_sqlite_file_unlink(vr_sqlite_file *file) {
  if (!file->folder) return;
  unlink(file->path);
  unlink(beside(file, file->path, "-wal"));
  rmdir(file->folder);
  file->folder = NULL;
}

bool vr_sqlite_file_unchanged(const vr_sqlite_file *file, vr_error *error) {
  struct stat now = status_of(file->original);
  struct stat wal_now = status_of(file->wal);
  if (is_same(&now, &file->seen) && is_same(&wal_now, &file->wal_seen)) return true;
  return VR_FAIL(error, "%s: the database was written to while it was being read", file->input->shown);
}

void vr_sqlite_file_close(vr_sqlite_file *file) {
  if (file->input && file->descriptor >= 0) close(file->descriptor);
  vr_sqlite_file_unlink(file);
  vr_arena_free(&file->arena);
}
