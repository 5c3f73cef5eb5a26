"""One Perfetto file on several threads: the same rows and the same errors, wherever its blocks are cut."""
import gzip
import json
import random
import unittest

import harness
from synth.perfetto import BEGIN, END, INSTANT, compressed, field, message, packet

BLOCK = 128 << 10  # what the reader takes from the file at a time
ROWS = "list([name, start / 1ns, end / 1ns, args.n] of calls)"


def instant(time, **fields):
    return packet(f8=time, f10=2, f11=message(f9=INSTANT, f22="hip_api", f23="hipInit", **fields))


def padded(data, size):
    """Adds a packet that means nothing, so that the data has exactly this size."""
    return data + packet(f900=bytes(size - len(data) - len(packet(f900=b""))))


def tangled_trace(seed):
    """Gives packets that all depend on earlier ones, and the rows that they mean.

    Three sequences take turns. Each has an incremental clock and nested slices, and now and then gives an
    interned id a new meaning.
    """
    chance = random.Random(seed)
    packets = [packet(f10=2, f60=message(f1=1, f3=message(f1=7)))]
    times, names, stacks, rows = {}, {}, {}, []
    for sequence in 2, 3, 4:
        times[sequence], stacks[sequence] = sequence, []
        clocks = [message(f1=6, f2=sequence), message(f1=64, f2=0, f3=1)]
        packets.append(packet(f10=sequence, f13=1, f6=message(f1=clocks),
                              f59=message(f58=64, f11=message(f11=sequence)),
                              f60=message(f1=sequence, f5=1, f4=message(f1=7, f2=sequence))))
    while len(rows) < 2500 or any(stacks.values()):
        sequence, step = chance.choice(list(times)), 10 * chance.randint(1, 50)
        times[sequence] += step
        stack = stacks[sequence]
        if stack and (len(rows) >= 2500 or chance.random() < 0.55):
            stack.pop()[2] = times[sequence]
            packets.append(packet(f8=step, f10=sequence, f11=message(f9=END)))
            continue
        iid, fresh = chance.choice([1, 2, 2**40]), None
        if (sequence, iid) not in names or chance.random() < 0.1:
            names[sequence, iid] = f"hip{len(rows)}"
            fresh = message(f2=message(f1=iid, f2=names[sequence, iid]))
        rows.append([names[sequence, iid], times[sequence], None, str(len(rows))])
        stack.append(rows[-1])
        notes = [message(f10="n", f3=len(rows) - 1), message(f10="text", f6="x" * chance.randrange(400))]
        packets.append(packet(f8=step, f10=sequence, f12=fresh,
                              f11=message(f9=BEGIN, f10=iid, f22="hip_api", f4=notes)))
    return packets, sorted(rows, key=lambda row: row[1])


class PerfettoThreadsTest(harness.FolderTest):
    def query(self, data, expression):
        """Returns the one result that every number of threads gives."""
        (self.folder / "t.pftrace").write_bytes(data)
        results = [harness.vrun("query", jobs, expression, "t.pftrace", cwd=self.folder)
                   for jobs in ("-j1", "-j2", "-j7")]
        self.assertEqual(len({(result.returncode, result.stdout, result.stderr) for result in results}), 1)
        return results[0]

    def assert_damaged(self, data, cause):
        result = self.query(data, "count(calls)")
        self.assertEqual(result.returncode, 2)
        self.assertIn(cause, result.stderr)

    def test_state_carries_from_block_to_block(self):
        packets, rows = tangled_trace(1)
        plain = b"".join(packets)
        self.assertGreater(len(plain), 5 * BLOCK)
        groups = [b"".join(packets[at:at + 300]) for at in range(0, len(packets), 300)]
        mixed = b"".join(compressed(group, ("zlib", "zstd")[i % 2]) if i % 3 else group
                         for i, group in enumerate(groups))
        for data in plain, mixed, gzip.compress(plain, compresslevel=0):
            self.assertEqual(json.loads(self.query(data, ROWS).stdout), rows)

    def test_a_block_that_makes_several_batches(self):
        many = compressed(packet() * 40000 + instant(2) * 20000, "zlib")
        small = compressed(instant(3), "zlib") * 200
        data = padded(instant(1), 2 * BLOCK) + many + small + instant(4, f4=[b""] * 40000) + instant(5)
        self.assertEqual(self.query(data, "[count(calls), sum(start of calls) / 1ns == 40610]").stdout,
                         "[20203, true]\n")

    def test_a_block_may_end_anywhere_in_a_packet_or_after_a_nul(self):
        data = instant(1)
        for shift in range(12):
            data = padded(data, (shift + 1) * BLOCK - shift) + b"\0" + instant(2)
        self.assertEqual(self.query(data, "count(calls)").stdout, "13\n")

    def test_damage_at_the_end_of_a_block(self):
        faults = [(b"\0\0", "a packet should begin here, but the byte is 0x00"),
                  (b"\n" + b"\xff" * 11, "the packet's length is impossible"),
                  (field(1, b"\x40\x80"), "the packet is malformed"),
                  (packet(f50=b"no zlib"), "the compressed packet is damaged"),
                  (compressed(instant(2) + b"\n\x05", "zlib"), "the packet is malformed"),
                  (instant(2, f3=9), "sequence 2 has no interned category with the id 9")]
        # Other threads reach the later damage first, but the earliest is the one to report.
        rest = padded(b"", BLOCK) + field(1, b"\x40") + padded(b"", BLOCK) + b"junk"
        for offset in 2 * BLOCK - 1, 2 * BLOCK:
            start = padded(instant(1), offset)
            for fault, cause in faults:
                self.assert_damaged(start + fault + rest, f"byte {offset}: {cause}")
            self.assert_damaged(start + instant(2)[:-1], f"byte {offset}: the file ends inside a packet")

    def test_a_gzip_file_that_is_cut_short(self):
        packed = gzip.compress(padded(instant(1), 2 * BLOCK) + instant(2) * 9000, compresslevel=0)[:-2000]
        self.assert_damaged(packed, f"byte {len(packed)}: the gzip data is cut short")

    def test_an_event_with_too_many_fields(self):
        self.assert_damaged(instant(1, f3=b"\x01" * 2**20),
                            "the event has more than 1048576 categories and annotations")


if __name__ == "__main__":
    unittest.main()
