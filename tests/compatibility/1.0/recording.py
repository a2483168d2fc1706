"""Reads recorded.txt, and compares bytes with it."""

from pathlib import Path


def _read():
    records = {}
    for line in Path(__file__).with_name("recorded.txt").read_text().splitlines():
        if line.startswith("  "):
            offset, digits = line.split()
            row = bytes.fromhex(digits)
            newest = next(reversed(records.values()))
            newest[int(offset) : int(offset) + len(row)] = row
        elif line and not line.startswith("#"):
            name, size = line.split()
            records[name] = bytearray(int(size))
    return {name: bytes(record) for name, record in records.items()}


RECORDED = _read()


def _descriptor(at):
    """The pid, the fd, and the ticket's checksum and ids."""
    return [(at + 40, 12), (at + 76, 36)]


# Offsets and lengths of what differs from run to run.
VARYING = {
    "payload": _descriptor(24),
    "answer": [*_descriptor(16), (216, 16)],
    "vmm-descriptor": _descriptor(0),
    "pool-descriptor": [*_descriptor(0), (120, 64)],
    "legacy-descriptor": [(40, 72), (148, 36)],
}


def expect(name, found):
    expected = bytearray(RECORDED[name])
    for offset, length in VARYING.get(name, []):
        expected[offset : offset + length] = found[offset : offset + length]
    assert found == expected, f"{name} is\n{bytes(found).hex()}\nand not\n{expected.hex()}"
