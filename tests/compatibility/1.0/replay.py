"""replay.py LIBRARY ROLE: plays a process of 1.0 from its recorded bytes, against the library.

It packs the structs itself, so it is also a binary of 1.0 that has not been compiled again.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from recording import RECORDED, expect

HOST, OK, UINT16, EVERY = -1, 1, 2, 1
PIXELS = struct.pack("6H", 1, 2, 3, 400, 500, 600)
WAVELENGTHS = struct.pack("3d", 460, 550, 640.5)
KEY, VALUE = b"sensor type", b"X20"
CHANNEL = "recorded"
U64 = ctypes.c_uint64

library = ctypes.CDLL(sys.argv[1])
library.cuvis_cuda_last_error_msg.restype = ctypes.c_char_p
socket.setdefaulttimeout(30)


def call(name, *arguments):
    status = getattr(library, f"cuvis_cuda_{name}")(*arguments)
    assert status == OK, library.cuvis_cuda_last_error_msg()


def make(name, *arguments):
    handle = ctypes.c_int32()
    call(name, *arguments, ctypes.byref(handle))
    return handle


def sized(layout, *fields):
    packed = struct.pack("Q" + layout, struct.calcsize("Q" + layout), *fields)
    return ctypes.create_string_buffer(packed, len(packed))


def address(data):
    return ctypes.cast(data, ctypes.c_void_p).value


METADATA = struct.pack("PP", address(KEY), address(VALUE))
DESCRIPTION = sized("3Q2iPPQ", 2, 1, 3, UINT16, 0, address(WAVELENGTHS), address(METADATA), 1)


def expect_cube(image):
    pixels, found = ctypes.create_string_buffer(len(PIXELS)), sized("56x")
    call("mem_download", image, U64(0), pixels, U64(len(PIXELS)))
    call("image_get_description", image, found)
    *geometry, wavelengths, metadata, keys = struct.unpack("8x3Q2iPPQ", found)
    assert (pixels.raw, geometry, keys) == (PIXELS, [2, 1, 3, UINT16, 0], 1)
    assert ctypes.string_at(wavelengths, len(WAVELENGTHS)) == WAVELENGTHS
    assert list((ctypes.c_char_p * 2).from_address(metadata)) == [KEY, VALUE]


def memory_of(contents, size):
    file = os.memfd_create("recorded", os.MFD_ALLOW_SEALING)
    os.write(file, contents.ljust(size, b"\0"))
    fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW)
    return file


def socket_of_exporter(descriptor):
    return f"{folder}/cuvis_cuda-{descriptor[80:96].hex()}"


def socket_of_channel():
    return f"{folder}/cuvis_cuda.channel-{CHANNEL}"


def listen(path):
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(path)
    listener.listen()
    return listener


def connect(path):
    peer = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    peer.connect(path)
    return peer


def say(peer, name, *files):
    socket.send_fds(peer, [RECORDED[name]], files)


def hear(peer, name):
    message, files, *_ = socket.recv_fds(peer, 4096, 2)
    expect(name, message)
    return message, *files


def grant(listener):
    peer, _ = listener.accept()
    say(peer, "exporter-greeting")
    hear(peer, "open")
    (size,) = struct.unpack_from("Q", RECORDED["answer"], 16 + 24)
    say(peer, "answer", memory_of(PIXELS, size))
    return peer


def ask_for_pixels(descriptor):
    peer = connect(socket_of_exporter(descriptor))
    hear(peer, "exporter-greeting")
    peer.send(RECORDED["open"][:16] + descriptor[96:112])
    _, memory = hear(peer, "answer")
    return peer, lambda: os.pread(memory, len(PIXELS), 0)


def exporter():
    payload = RECORDED["payload"]
    listener = listen(socket_of_exporter(payload[24:]))
    opening = threads.submit(make, "ipc_open_payload", payload, U64(len(payload)), None)
    peer = grant(listener)
    image = opening.result()
    expect_cube(image)
    call("mem_free", ctypes.byref(image))
    hear(peer, "release")


def importer():
    export = make("ipc_handle_create", make("image_create", HOST, DESCRIPTION, PIXELS, 0), 0)
    payload = ctypes.create_string_buffer(208)
    call("ipc_get_payload", export, payload, U64(208))
    expect("payload", payload.raw)
    peer, pixels = ask_for_pixels(payload.raw[24:])
    assert pixels() == PIXELS
    # The lease's number is free again only if the release was understood.
    say(peer, "release")
    peer.send(RECORDED["open"][:16] + payload.raw[120:136])
    hear(peer, "answer")


def publisher():
    """The channel protocol has changed since 1.0, so a subscriber refuses it by name."""
    door = listen(socket_of_channel())
    terms = sized("IiIiQ", 0, EVERY, 0, 0, 0)
    joining = threads.submit(make, "subscriber_create", CHANNEL.encode(), terms)
    peer, _ = door.accept()
    say(peer, "publisher-greeting")
    refusal = str(joining.exception(30))
    assert "the publisher speaks protocol version 1, and this library version 2" in refusal, refusal


def subscriber():
    """A subscriber of 1.0 names both versions if the greeting differs in its version alone."""
    make("publisher_create", CHANNEL.encode(), HOST, DESCRIPTION, sized("Ii", 4, 0))
    magic, version, admitted = struct.unpack("3I", RECORDED["publisher-greeting"])
    greeting = connect(socket_of_channel()).recv(4096)
    assert (version, struct.unpack("3I", greeting)) == (1, (magic, 2, admitted)), greeting


def descriptors():
    for name, backend in {"pool": 1, "legacy": 2, "vmm": 3}.items():
        export = make("ipc_handle_create", make("mem_alloc", 0, U64(2**21), backend), 0)
        descriptor = ctypes.create_string_buffer(184)
        call("ipc_get_descriptor", export, descriptor)
        expect(f"{name}-descriptor", descriptor.raw)


with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
    os.environ["CUVIS_CUDA_SOCKET_DIR"] = folder
    roles = [exporter, importer, publisher, subscriber, descriptors]
    {role.__name__: role for role in roles}[sys.argv[2]]()
