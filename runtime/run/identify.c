// Shows the start of a file to each reader. A file that none of them recognises is a log, an archive, an
// unrelated file that is only listed, or an error if it may be what is left of a trace.
#include "runtime/run/identify.h"

#include "runtime/input/bytes.h"
#include "runtime/input/encoding.h"
#include "runtime/input/file_names.h"
#include "runtime/run/beside.h"
#include "runtime/run/unread.h"

enum { HEAD_SIZE = 64 << 10, PIECE_SIZE = 16 << 10 };
#define SQLITE_SIGNATURE "SQLite format 3"

typedef struct {
  vr_head head;
  char *bytes;
  vr_buffer converted;
  bool is_compressed;
  bool is_damaged; // its compressed data is damaged, and `head` has what came before the damage
} sample;

// A damaged file is sampled too, with the error set, since it matters only if it was a trace or a log.
static bool take_sample(sample *file, const vr_input *input, vr_error *error) {
  vr_bytes bytes;
  size_t got = 0;
  file->bytes = vr_resize(NULL, HEAD_SIZE + 1, 1);
  bool opened = vr_bytes_open(&bytes, input, PIECE_SIZE, error);
  bool whole = opened && vr_bytes_read(&bytes, file->bytes, HEAD_SIZE + 1, &got, error);
  file->is_compressed = opened && bytes.decompressor;
  // libarchive decodes whole blocks, so damaged xz or bzip2 may leave nothing by which to tell what it was.
  bool can_recognise = bytes.filter == NULL;
  file->is_damaged = file->is_compressed && !whole;
  vr_bytes_close(&bytes);

  vr_head *head = &file->head;
  head->is_whole = whole && got <= HEAD_SIZE;
  head->bytes = (vr_text){file->bytes, got < HEAD_SIZE ? got : HEAD_SIZE};
  const vr_encoding *encoding = vr_encoding_of(head->bytes);
  head->text = vr_text_slice(head->bytes, encoding->mark.len, head->bytes.len);
  if (encoding->unit > 1) {
    if (vr_convert_to_utf8(head->text, encoding, head->is_whole, &file->converted) == SIZE_MAX)
      return vr_cannot_convert(input->shown, encoding, error);
    head->text = vr_buffer_text(&file->converted);
  }
  return whole || (file->is_damaged && can_recognise);
}

static bool has_at(vr_text bytes, size_t offset, const char *magic) {
  return bytes.len > offset && vr_text_starts(vr_text_slice(bytes, offset, bytes.len), magic);
}

static bool is_archive(vr_text bytes) {
  enum { TAR_MAGIC_AT = 257 };
  return has_at(bytes, 0, "PK\3\4") ||
         (has_at(bytes, TAR_MAGIC_AT, "ustar") && memchr(bytes.ptr, '\0', TAR_MAGIC_AT));
}

// What to tell the user about an archive or a compression that vrule does not read, or NULL if it is neither.
static const char *about_foreign_archive(vr_text bytes) {
  if (has_at(bytes, 0, "7z\274\257\047\034")) return "it is a 7z archive; unpack it with `7z x`";
  if (has_at(bytes, 0, "Rar!\032\007")) return "it is a RAR archive; unpack it with `unrar x`";
  if (has_at(bytes, 0, "\004\042M\030")) return "it is compressed with lz4; unpack it with `lz4 -d`";
  if (has_at(bytes, 0, "LZIP\001")) return "it is compressed with lzip; unpack it with `lzip -dk`";
  if (has_at(bytes, 0, "\037\235")) return "it is compressed with compress; unpack it with `gzip -dk`";
  if (vr_decompressor_for(bytes))
    return "it is compressed twice; undo the outer layer with `gzip -d` or `zstd -d`";
  return NULL;
}

// The same for a profiler's own format that no reader takes.
static const char *about_native_format(const char *path, vr_text bytes) {
  vr_text name = vr_inner_name(path);
  if (vr_text_ends(name, ".qdstrm"))
    return "it is a raw Nsight Systems capture; make a report of it with `QdstrmImporter -i FILE`, and "
           "convert that with `nsys export --type sqlite`";
  if (vr_text_ends(name, ".nsys-rep") || vr_text_ends(name, ".qdrep") ||
      has_at(bytes, 0, "NVIDIA Tegra Profiler Report"))
    return "it is an Nsight Systems report; convert it with `nsys export --type sqlite FILE`";
  if (vr_text_ends(name, ".ncu-rep"))
    return "it is an Nsight Compute report; print it with `ncu --import FILE --csv`";
  return NULL;
}

// The CSV of rocprof v1 and v2, whose columns are spelt differently from rocprofv3's.
static bool is_old_rocprof_csv(vr_text text) {
  static const char *const columns[][2] = {
      {"KernelName", "gpu-id"}, {"Dispatch_ID", "GPU_ID"}, {"Start_Timestamp", "Correlation_ID"}};
  size_t end = 0;
  while (end < text.len && text.ptr[end] != '\n' && text.ptr[end] != '\r')
    end++;
  vr_text header = vr_text_slice(text, 0, end);
  for (size_t i = 0; i < VR_COUNT(columns); i++)
    if (vr_text_contains(header, columns[i][0]) && vr_text_contains(header, columns[i][1]))
      return vr_text_contains(header, ",");
  return false;
}

// An archive that is cut short, or of an old kind, may have only its name to show what it is.
static bool is_named_as_archive(const vr_input *input, const sample *file) {
  vr_text name = vr_base_name(input->shown);
  vr_text endings = vr_text_slice(name, vr_inner_name(input->shown).len, name.len);
  if (vr_text_contains(endings, ".t") || vr_text_contains(endings, ".zip")) return true;
  return !file->is_compressed && (vr_text_ends(name, ".xz") || vr_text_ends(name, ".bz2"));
}

static void note_packing(vr_input *input, const char *foreign, const sample *file) {
  const char *path = input->shown;
  bool trusts_name = !foreign && !vr_named_as_log(path);
  if (trusts_name &&
      (vr_named_with(path, ".7z") || vr_named_with(path, ".lz4") || vr_named_with(path, ".lzma")))
    foreign = "it is named like an archive; unpack it";
  input->unknown = foreign ? foreign : about_native_format(path, file->head.bytes);
  if (input->unknown)
    input->packing = foreign ? VR_PACKED_FOREIGN : VR_PACKED_TRACE;
  else if (trusts_name && is_named_as_archive(input, file))
    input->packing = VR_PACKED_ARCHIVE;
}

static bool is_binary(vr_text text) {
  enum { BYTES_PER_CONTROL = 50 };
  size_t controls = 0;
  for (size_t i = 0; i < text.len; i++) {
    uint8_t byte = (uint8_t)text.ptr[i];
    if (byte == 0) return true;
    controls += byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033');
  }
  return controls > text.len / BYTES_PER_CONTROL;
}

static size_t span_of(vr_text text, size_t from, const char *bytes) {
  while (from < text.len && text.ptr[from] && strchr(bytes, text.ptr[from]))
    from++;
  return from;
}

// Many logs begin with a bracket too, as in `[INFO]`, `[ RUN      ]` and `[[4711,1],0]`.
static bool is_json(const vr_input *input, vr_text text) {
  if (vr_named_with(input->shown, ".json")) return true;
  text = vr_text_trim(text);
  if (!vr_text_starts(text, "{") && !vr_text_starts(text, "[")) return false;
  size_t inner = span_of(text, 0, "[{ \t\r\n");
  return has_at(text, inner, "\"") || span_of(text, inner, "[]{} \t\r\n,0123456789.eE+-") == text.len;
}

const vr_reader *vr_promised_reader(const char *path) {
  if (vr_named_as_attributes(path)) return NULL;
  for (const vr_reader *const *reader = vr_readers(); *reader; reader++)
    if ((*reader)->promises && (*reader)->promises(vr_inner_name(path))) return *reader;
  return NULL;
}

static const vr_reader *recognise(const vr_input *input, const vr_head *head) {
  if (head->bytes.len == 0 || vr_named_as_side_file(input->shown)) return NULL;
  for (const vr_reader *const *reader = vr_readers(); *reader; reader++)
    if ((*reader)->recognise && (*reader)->recognise(input, head)) return *reader;
  return NULL;
}

// A crash can leave NULs in a log, so the name is believed, unless the file is a trace or an `a.out`.
static bool is_log_by_name(const vr_input *input, const vr_head *head) {
  if (!vr_named_as_log(input->shown) || has_at(head->bytes, 0, "\177ELF")) return false;
  return !input->reader || !is_binary(head->text);
}

static bool is_named_as_database(const vr_input *input) {
  return vr_named_with(input->shown, ".db") || vr_named_with(input->shown, ".sqlite");
}

// SQLite's signature is text, so what is left of such a file would pass for a log.
static bool is_cut_in_signature(const vr_input *input, const vr_head *head) {
  vr_text signature = VR_TEXT_OF(SQLITE_SIGNATURE);
  if (head->bytes.len == 0 || head->bytes.len > signature.len || !is_named_as_database(input)) return false;
  return vr_text_equal(head->bytes, vr_text_slice(signature, 0, head->bytes.len));
}

static const char *about_json(const vr_head *head) {
  vr_text text = vr_text_trim(head->text);
  bool is_open = (vr_text_starts(text, "{") && !vr_text_ends(text, "}")) ||
                 (vr_text_starts(text, "[") && !vr_text_ends(text, "]"));
  if (head->is_whole && is_open)
    return "it is JSON of no known format, and it is cut short before its last bracket";
  return "it is JSON of no known format; read_json() can read it";
}

// A file that is named like a binary counts as one if it may be what is left of it. Other text under such a
// name is no damage: a `.so` file can be a linker's script, and `job.o` is a scheduler's log.
static bool may_hold_code(const vr_input *input, const vr_head *head) {
  static const char *const magics[] = {"\177ELF", "!<arch>\n", "!<thin>\n", "__CLANG_OFFLOAD_BUNDLE__",
                                       "\x50\xed\x55\xba"};
  vr_text bytes = head->bytes;
  bool is_named = vr_named_as_compiled(input->shown);
  for (size_t i = 0; i < VR_COUNT(magics); i++)
    if (has_at(bytes, 0, magics[i]) ||
        (is_named && bytes.len < strlen(magics[i]) && memcmp(bytes.ptr, magics[i], bytes.len) == 0))
      return true;
  if (is_named && (bytes.len < strlen("CCOB") || has_at(bytes, 0, "CCOB"))) return true;
  if (has_at(bytes, 0, "CCOB") && is_binary(bytes)) return true;
  return vr_named_as_gpu_code(input->shown) || (is_named && bytes.ptr[0] == '\0');
}

static bool classify_named_file(vr_input *input, const vr_head *head, vr_error *error) {
  if (head->text.len == 0) return VR_FAIL(error, "%s: the file is empty", input->shown);
  if (input->unknown) return VR_FAIL(error, "%s: %s", input->shown, input->unknown);
  if (input->may_hold_code) {
    input->unknown = "it is a binary file, which only rules on `code` read, such as those of std/code";
    return true;
  }
  if (is_binary(head->text))
    return VR_FAIL(error, "%s: it is a binary file of no known format", input->shown);
  if (is_json(input, head->text))
    input->unknown = about_json(head);
  else if (vr_promised_reader(input->shown) || is_named_as_database(input) ||
           vr_named_with(input->shown, ".proto"))
    input->unknown = "it is text of no known format, although it is named like a trace";
  else
    input->is_log = true;
  return !input->is_log || vr_refuse_truncated(input, head, error);
}

static bool check_found_file(const vr_input *input, const vr_head *head, vr_error *error) {
  const vr_reader *promised = vr_promised_reader(input->shown);
  // Other programs' databases end so too, but what is no database at all is an export that failed.
  if (vr_named_with(input->shown, ".sqlite") && vr_named_as_output(input->shown) &&
      !has_at(head->bytes, 0, SQLITE_SIGNATURE))
    return VR_FAIL(error, "%s: it is named like a SQLite database, but %s", input->shown,
                   head->text.len == 0 ? "it is empty" : "it is not one");
  if (!promised) return vr_refuse_truncated(input, head, error);
  return VR_FAIL(error, "%s: it is named like %s %s file, but %s", input->shown,
                 promised->format == VR_FORMAT_OTF2 ? "an" : "a", promised->name,
                 head->text.len == 0 ? "it is empty" : "its contents are of no known format");
}

static bool stays_a_log(const vr_input *input, vr_arrival arrival, const vr_head *head) {
  if (!input->reader || !input->reader->yields_to_log) return false;
  return vr_named_as_log(input->shown) || (arrival == VR_GIVEN_AS_RUN && !is_json(input, head->text));
}

static bool classify(vr_input *input, vr_arrival arrival, const sample *file, vr_error *error) {
  const vr_head *head = &file->head;
  if (is_archive(head->bytes)) {
    input->packing = VR_PACKED_ARCHIVE;
    return arrival != VR_GIVEN_AS_LOG ||
           VR_FAIL(error, "%s: it is an archive, not a log; give it as an INPUT", input->shown);
  }
  const char *archive = about_foreign_archive(head->bytes);
  if (!archive && arrival != VR_GIVEN_AS_LOG) input->reader = recognise(input, head);
  if (stays_a_log(input, arrival, head)) input->reader = NULL;
  input->may_hold_code = !input->reader && arrival != VR_GIVEN_AS_LOG && may_hold_code(input, head);
  input->is_newer = vr_is_newer(input->reader, head);
  bool matters = arrival != VR_FOUND_IN_DIRECTORY || input->reader || vr_named_as_log(input->shown) ||
                 vr_promised_reader(input->shown);
  bool must_be_sound = matters || vr_named_as_data(input->shown);
  if (!input->reader && arrival != VR_GIVEN_AS_LOG) note_packing(input, archive, file);
  if (input->packing == VR_PACKED_ARCHIVE) return true;
  if (file->is_damaged) return !must_be_sound;
  // JSON, XML and quoted CSV are recognised under any name, so their first character counts as a name would.
  bool may_be_data =
      must_be_sound || span_of(head->bytes, 0, "{[<\"") > 0 || span_of(head->bytes, 1, "{[<\"") > 1;
  if (!input->reader && may_be_data && !vr_refuse_unmarked_utf16(head->bytes, input->shown, error))
    return false;
  if (must_be_sound && !file->is_compressed && !vr_refuse_truncated_compression(input, head->bytes, error))
    return false;
  input->ends_lines_with_cr = vr_text_contains(head->text, "\r") && !vr_text_contains(head->text, "\n");
  input->is_one_line =
      head->is_whole && !vr_text_contains(vr_text_trim(head->text), "\n") && !input->ends_lines_with_cr;
  // In a directory, the unpacked file may lie beside it: see vr_refuse_packed_files().
  if (archive) return arrival == VR_FOUND_IN_DIRECTORY || VR_FAIL(error, "%s: %s", input->shown, archive);
  if (arrival == VR_GIVEN_AS_LOG || is_log_by_name(input, head)) input->is_log = true;
  if (arrival == VR_GIVEN_AS_RUN && input->reader && input->reader->why_no_run)
    return VR_FAIL(error, "%s: %s", input->shown, input->reader->why_no_run);
  // Console output stays searchable although a reader finds a table in it.
  if (arrival == VR_GIVEN_AS_RUN && input->reader && (input->reader->scan_log || input->reader->is_console) &&
      !is_json(input, head->text))
    input->is_log = true;
  if (input->reader || input->is_log) return true;
  if (!vr_named_with(input->shown, ".json") && is_old_rocprof_csv(head->text)) {
    input->unknown = "it is a trace of rocprof v1 or v2, which vrule does not read; record again with "
                     "`rocprofv3 --runtime-trace --output-format rocpd -- PROGRAM`, or use read_csv()";
    return true;
  }
  if (is_cut_in_signature(input, head))
    return VR_FAIL(error, "%s: byte %zu: the database is cut short", input->shown, head->bytes.len);
  return arrival == VR_GIVEN_AS_RUN ? classify_named_file(input, head, error)
                                    : check_found_file(input, head, error);
}

bool vr_identify(vr_input *input, vr_arrival arrival, vr_error *error) {
  sample file = {0};
  bool ok = take_sample(&file, input, error) && classify(input, arrival, &file, error);
  vr_buffer_free(&file.converted);
  free(file.bytes);
  return ok;
}

static void encode_sentence(vr_buffer *out, const char *sentence) {
  vr_encode_value(out, vr_string(vr_text_from(sentence ? sentence : "")));
}

static const char *decode_sentence(vr_decoder *in, vr_arena *arena) {
  vr_text sentence = vr_text_of(vr_decode_value(in, arena));
  return sentence.len ? vr_text_copy(arena, sentence).ptr : NULL;
}

void vr_encode_identity(vr_buffer *out, const vr_input *input) {
  size_t reader = 0; // The NULL that ends the list stands for no reader.
  while (vr_readers()[reader] != input->reader)
    reader++;
  const uint64_t numbers[] = {
      reader,        input->packing,       input->is_newer,          input->is_one_line,
      input->is_log, input->may_hold_code, input->ends_lines_with_cr};
  for (size_t i = 0; i < VR_COUNT(numbers); i++)
    vr_encode_varint(out, numbers[i]);
  encode_sentence(out, input->unknown);
  encode_sentence(out, input->damage);
}

void vr_decode_identity(vr_decoder *in, vr_arena *arena, vr_input *input) {
  input->reader = vr_readers()[vr_decode_varint(in)];
  input->packing = (vr_packing)vr_decode_varint(in);
  input->is_newer = vr_decode_varint(in);
  input->is_one_line = vr_decode_varint(in);
  input->is_log = vr_decode_varint(in);
  input->may_hold_code = vr_decode_varint(in);
  input->ends_lines_with_cr = vr_decode_varint(in);
  input->unknown = decode_sentence(in, arena);
  input->damage = decode_sentence(in, arena);
}
