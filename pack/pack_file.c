// Writes and reads .vpack files. A word is 32 bits, least significant byte first.
//
//   magic, container version, the file's size
//   the number of sources; for each: is_root, its name's size and bytes, its text's size and bytes
//   bytecode version, fingerprint
//   the number of constants, and each; for each section, its number of entries and their words
//   the CRC-32 of all that precedes
//
// All but the fourth line is the container, which every later release reads.
#include "pack/pack_file.h"

#include "model/codec.h"
#include "pack/verify.h"

#include <zlib.h>

// The first byte is not text, and the line ending shows a transfer that treated the file as text.
#define MAGIC "\x89VPACK\r\n"

enum {
  CONTAINER_VERSION = 1,
  // Raise this when the meaning of bytecode changes in a way that fingerprint() cannot see: what an opcode
  // does, the order of an entry's members or of an enum, or how values are encoded.
  BYTECODE_VERSION = 3,
  WORD = 4,
  SIZE_AT = VR_PACK_MAGIC_SIZE + WORD,
  HEADER_SIZE = SIZE_AT + WORD,
};

static uint32_t checksum(vr_text bytes) {
  return (uint32_t)crc32_z(0, (const Bytef *)bytes.ptr, bytes.len);
}

static void describe_instruction_set(vr_buffer *out) {
  for (vr_opcode op = 0; op < VR_OPCODE_COUNT; op++) {
    const vr_opcode_info *it = vr_opcode_about(op);
    vr_buffer_printf(out, "%s %d %d %s %s %u\n", it->name, it->a, it->b, it->pops, it->pushes, it->roles);
  }
  for (vr_function function = 0; function < VR_FUNCTION_COUNT; function++) {
    const vr_function_info *it = vr_function_about(function);
    vr_buffer_printf(out, "%s %s %c\n", it->name, it->arguments, it->result);
  }
  for (vr_aggregate aggregate = 0; aggregate < VR_AGGREGATE_COUNT; aggregate++) {
    const vr_aggregate_info *it = vr_aggregate_about(aggregate);
    vr_buffer_printf(out, "%s %d %d\n", it->name, it->input, it->has_parameter);
  }
}

static void describe_model(vr_buffer *out) {
  for (vr_format format = 0; format < VR_FORMAT_COUNT; format++)
    vr_buffer_printf(out, "%s\n", vr_format_name(format));
  for (vr_field field = 0; field < VR_FIELD_COUNT; field++)
    vr_buffer_printf(out, "%s\n", vr_field_name(field));
  for (vr_table table = 0; table < VR_TABLE_COUNT; table++) {
    const vr_table_info *it = vr_table_about(table);
    vr_buffer_printf(out, "%s %u %d %d\n", it->name, it->members, it->traced, it->open);
    for (vr_field field = 0; field < VR_FIELD_COUNT; field++)
      if (it->fields & VR_FIELD_BIT(field))
        vr_buffer_printf(out, "%d %d %d\n", field, vr_field_kind(table, field),
                         (vr_sql_fields(table) & VR_FIELD_BIT(field)) != 0);
  }
}

// A checksum of the tables that give bytecode its meaning. Adding an opcode or a field changes it, so stored
// packs are recompiled without anyone having to raise the version.
static uint32_t fingerprint(void) {
  vr_buffer text = {0};
  describe_instruction_set(&text);
  describe_model(&text);
#define X(type, name) vr_buffer_printf(&text, "%s %zu\n", #name, sizeof(type));
  VR_SECTIONS(X)
#undef X
  vr_buffer_printf(&text, "%d %d %d\n", VR_KIND_COUNT, VR_STAGE_KIND_COUNT, VR_ORIGIN_COUNT);
  uint32_t result = checksum(vr_buffer_text(&text));
  vr_buffer_free(&text);
  return result;
}

static void store_word(char *at, size_t word) {
  for (unsigned i = 0; i < WORD; i++)
    at[i] = (char)(word >> (8 * i));
}

static void put_word(vr_buffer *out, size_t word) {
  char bytes[WORD];
  store_word(bytes, word);
  vr_buffer_add(out, (vr_text){bytes, WORD});
}

static void put_text(vr_buffer *out, vr_text text) {
  put_word(out, text.len);
  vr_buffer_add(out, text);
}

static void put_section(vr_buffer *out, const void *entries, size_t count, size_t entry_size) {
  put_word(out, count);
  for (size_t at = 0; at < count * entry_size; at += WORD) {
    uint32_t word;
    memcpy(&word, (const char *)entries + at, WORD);
    put_word(out, word);
  }
}

// The container holds the sources' names and texts, so here they are only placeholders.
static void put_constants(vr_buffer *out, const vr_pack *pack) {
  bool *in_container = vr_alloc(pack->constants.count + 1, sizeof(bool));
  for (size_t i = 0; i < pack->sources.count; i++)
    in_container[pack->sources.items[i].name] = in_container[pack->sources.items[i].text] = true;
  put_word(out, pack->constants.count);
  for (size_t i = 0; i < pack->constants.count; i++)
    vr_encode_value(out, in_container[i] ? vr_missing() : pack->constants.items[i]);
  free(in_container);
}

void vr_pack_encode(vr_buffer *out, const vr_pack *pack) {
  size_t start = out->len;
  vr_buffer_puts(out, MAGIC);
  put_word(out, CONTAINER_VERSION);
  put_word(out, 0);
  put_word(out, pack->sources.count);
  for (size_t i = 0; i < pack->sources.count; i++) {
    const vr_source *source = &pack->sources.items[i];
    put_word(out, source->is_root);
    put_text(out, vr_pack_text(pack, source->name));
    put_text(out, vr_pack_text(pack, source->text));
  }
  put_word(out, BYTECODE_VERSION);
  put_word(out, fingerprint());
  put_constants(out, pack);
#define X(type, name) put_section(out, pack->name.items, pack->name.count, sizeof(type));
  VR_SECTIONS(X)
#undef X
  store_word(out->data + start + SIZE_AT, out->len - start + WORD);
  put_word(out, checksum(vr_text_slice(vr_buffer_text(out), start, out->len)));
}

bool vr_is_pack_file(vr_text bytes) {
  return vr_text_starts(bytes, MAGIC);
}

static bool has_room(vr_decoder *in, size_t count, size_t size) {
  if (count > (size_t)(in->end - in->at) / size) in->failed = true;
  return !in->failed;
}

static uint32_t take_word(vr_decoder *in) {
  if (!has_room(in, 1, WORD)) return 0;
  uint32_t word = 0;
  for (unsigned i = 0; i < WORD; i++)
    word |= (uint32_t)*in->at++ << (8 * i);
  return word;
}

// Reads a count of things that each take at least `size` bytes. A count that the rest of the file cannot hold
// is an error, so a forged file cannot cause a huge allocation.
static size_t take_count(vr_decoder *in, size_t size) {
  size_t count = take_word(in);
  return has_room(in, count, size) ? count : 0;
}

static uint32_t take_text_constant(vr_decoder *in, vr_pack *pack) {
  size_t len = take_count(in, 1);
  vr_text text = vr_text_copy(&pack->arena, (vr_text){(const char *)in->at, len});
  in->at += len;
  VR_PUSH(pack->constants, vr_string(text));
  return (uint32_t)pack->constants.count - 1;
}

static void *take_section(vr_decoder *in, size_t *count, size_t *capacity, size_t entry_size) {
  *count = *capacity = take_count(in, entry_size);
  if (*count == 0) return NULL;
  uint32_t *words = vr_alloc(*count, entry_size);
  for (size_t i = 0; i < *count * entry_size / WORD; i++)
    words[i] = take_word(in);
  return words;
}

static bool check_container(vr_text bytes, vr_error *error) {
  if (bytes.len == 0) return VR_FAIL(error, "the pack is empty");
  if (memcmp(bytes.ptr, MAGIC, bytes.len < VR_PACK_MAGIC_SIZE ? bytes.len : VR_PACK_MAGIC_SIZE) != 0)
    return VR_FAIL(error, "not a compiled pack: it does not begin as a .vpack does");
  if (bytes.len < HEADER_SIZE + WORD) return VR_FAIL(error, "the pack is cut short inside its header");
  vr_decoder header = vr_decoder_of(vr_text_slice(bytes, VR_PACK_MAGIC_SIZE, HEADER_SIZE));
  uint32_t version = take_word(&header), size = take_word(&header);
  if (version != CONTAINER_VERSION)
    return VR_FAIL(error, "the pack has container version %u, and this release reads version %d", version,
                   CONTAINER_VERSION);
  if (bytes.len < size)
    return VR_FAIL(error, "the pack is cut short: it has %zu of %u bytes", bytes.len, size);
  if (bytes.len > size) return VR_FAIL(error, "the pack ends at byte %u, but the file goes on", size);
  vr_decoder trailer = vr_decoder_of(vr_text_slice(bytes, size - WORD, size));
  if (take_word(&trailer) != checksum(vr_text_slice(bytes, 0, size - WORD)))
    return VR_FAIL(error, "the pack is damaged: its checksum does not match");
  return true;
}

static bool take_sources(vr_decoder *in, vr_pack *pack, vr_error *error) {
  for (size_t left = take_count(in, 3 * (size_t)WORD); left > 0 && !in->failed; left--) {
    vr_source source = {.is_root = take_word(in)};
    source.name = take_text_constant(in, pack);
    source.text = take_text_constant(in, pack);
    VR_PUSH(pack->sources, source);
  }
  if (in->failed || !vr_pack_verify(pack, error))
    return VR_FAIL(error, "the pack is damaged: its sources are malformed");
  return true;
}

static bool restore_sources(vr_pack *pack, const vr_pack *container) {
  if (pack->sources.count != container->sources.count) return false;
  for (size_t i = 0; i < pack->sources.count; i++) {
    vr_source to = pack->sources.items[i], from = container->sources.items[i];
    if (to.name >= pack->constants.count || to.text >= pack->constants.count || to.is_root != from.is_root)
      return false;
    pack->constants.items[to.name] = vr_value_copy(&pack->arena, container->constants.items[from.name]);
    pack->constants.items[to.text] = vr_value_copy(&pack->arena, container->constants.items[from.text]);
  }
  return true;
}

static bool take_bytecode(vr_decoder *in, const vr_pack *container, vr_pack *pack, vr_error *error) {
  // Decoded texts point into the bytes, so those must live as long as the pack.
  size_t size = (size_t)(in->end - in->at);
  *in = vr_decoder_of(vr_text_copy(&pack->arena, (vr_text){(const char *)in->at, size}));
  for (size_t left = take_count(in, 1); left > 0 && !in->failed; left--) {
    vr_value constant = vr_decode_value(in, &pack->arena);
    VR_PUSH(pack->constants, constant);
  }
  if (in->failed) return VR_FAIL(error, "the pack is damaged: its constants are malformed");
#define X(type, name)                                                                         \
  pack->name.items = take_section(in, &pack->name.count, &pack->name.capacity, sizeof(type)); \
  if (in->failed) return VR_FAIL(error, "the pack is damaged: its section of %s is too long", #name);
  VR_SECTIONS(X)
#undef X
  if (in->at != in->end) return VR_FAIL(error, "the pack is damaged: bytes follow its last section");
  if (!restore_sources(pack, container))
    return VR_FAIL(error, "the pack is damaged: its bytecode does not match its sources");
  vr_error cause;
  if (!vr_pack_verify(pack, &cause))
    return VR_FAIL(error, "the pack's bytecode is unsound: %s", cause.message);
  return true;
}

static vr_pack_status take_contents(vr_decoder *in, vr_pack *container, vr_pack *pack, vr_error *error) {
  if (!take_sources(in, container, error)) return VR_PACK_DAMAGED;
  uint32_t version = take_word(in), stored_fingerprint = take_word(in);
  if (in->failed) {
    vr_error_set(error, "the pack is damaged: it has no bytecode version");
    return VR_PACK_DAMAGED;
  }
  if (version == BYTECODE_VERSION && stored_fingerprint == fingerprint())
    return take_bytecode(in, container, pack, error) ? VR_PACK_OK : VR_PACK_DAMAGED;
  *pack = *container;
  *container = (vr_pack){0};
  return VR_PACK_OTHER_VERSION;
}

vr_pack_status vr_pack_decode(vr_text bytes, vr_pack *pack, vr_error *error) {
  if (!check_container(bytes, error)) return VR_PACK_DAMAGED;
  vr_decoder in = vr_decoder_of(vr_text_slice(bytes, HEADER_SIZE, bytes.len - WORD));
  vr_pack container = {0};
  vr_pack_status status = take_contents(&in, &container, pack, error);
  vr_pack_free(&container);
  if (status == VR_PACK_DAMAGED) vr_pack_free(pack);
  return status;
}
