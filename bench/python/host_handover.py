"""Times a finished 55 MB cube in host memory, from its publish to a NumPy array in another process.

The peer is iceoryx2, whose subscriber spins, or sleeps until an event that the publisher sends.
"""

import ctypes
import importlib.metadata
import importlib.util
import itertools
import math
import sys
from functools import partial
from typing import Any

import numpy as np

import cuvis_cuda
from pairs import SHAPE, VALUE, WARM_UPS, Half, Links, Route, measure, parser_of, print_row, publish

CUBE = ctypes.c_int16 * math.prod(SHAPE)


def _subscribe(links: Links, *, spin: bool) -> Half:
    with cuvis_cuda.Subscriber(links.channel, "every", spin=spin) as frames:
        while True:
            yield lambda: next(frames).numpy()


def _open_services(links: Links) -> tuple[Any, Any, Any]:
    """Returns iceoryx2's node, and its services for cubes and for events."""
    import iceoryx2

    iceoryx2.set_log_level(iceoryx2.LogLevel.Error)
    node = iceoryx2.NodeBuilder.new().create(iceoryx2.ServiceType.Ipc)
    name = iceoryx2.ServiceName.new(links.channel)
    cubes = node.service_builder(name).publish_subscribe(iceoryx2.Slice[ctypes.c_int16])
    return (
        node,
        cubes.max_publishers(1).max_subscribers(1).open_or_create(),
        node.service_builder(name).event().open_or_create(),
    )


def _array_of(sample: Any) -> Any:
    return np.ndarray(SHAPE, np.int16, memoryview(CUBE.from_address(sample.payload_ptr)))


def _send_sample(links: Links, *, spin: bool) -> Half:
    links.pipe[0].recv()  # the receiver is there
    _node, cubes, events = _open_services(links)
    publisher = cubes.publisher_builder().initial_max_slice_len(math.prod(SHAPE)).create()
    notifier = events.notifier_builder().create()

    def send_and_wake(sample: Any) -> None:
        sample.send()
        notifier.notify()

    for number in itertools.count():
        loan = publisher.loan_slice_uninit(math.prod(SHAPE))
        if number < WARM_UPS:
            _array_of(loan).fill(VALUE)
        sample = loan.assume_init()
        yield sample.send if spin else partial(send_and_wake, sample)


def _receive_sample(links: Links, *, spin: bool) -> Half:
    _node, cubes, events = _open_services(links)
    subscriber, listener = cubes.subscriber_builder().create(), events.listener_builder().create()
    links.pipe[1].send(None)
    held: list[Any] = []  # the array does not keep its sample

    def receive() -> Any:
        while (sample := subscriber.receive()) is None:
            if not spin:
                listener.blocking_wait()
        held.append(sample)
        return _array_of(sample)

    while True:
        held.clear()
        yield receive


def _routes(*, with_peer: bool) -> dict[str, Route]:
    routes = {}
    for wait, spin in {"asleep": False, "spinning": True}.items():
        if with_peer:
            halves = partial(_send_sample, spin=spin), partial(_receive_sample, spin=spin)
            routes[f"peer_{wait}"] = Route(f"iceoryx2, {wait}", *halves)
        routes[wait] = Route(f"cuvis_cuda, {wait}", publish, partial(_subscribe, spin=spin))
    return routes


def main() -> None:
    parser = parser_of(__doc__)
    parser.set_defaults(device="host", patience=20)
    options = parser.parse_args()
    has_peer = importlib.util.find_spec("iceoryx2") is not None
    routes = _routes(with_peer=has_peer)
    print_row("host memory", "median", "99th percentile", "faster than iceoryx2")
    print_row("---", *["--:"] * 3)
    medians: dict[str, float] = {}
    for key, timing in measure(routes, options):
        if timing is None:
            print_row(routes[key].label, "failed")
            continue
        medians[key] = timing.median
        peer = medians.get(f"peer_{key}")
        print_row(routes[key].label, *timing.cells, f"{peer / timing.median:.2f} x" if peer else "")
    if has_peer:
        print(f"\niceoryx2 {importlib.metadata.version('iceoryx2')}, {options.frames} frames a row")
    else:
        print("\niceoryx2 is skipped, since this Python lacks it: pip install iceoryx2")
    sys.exit(len(medians) < len(routes))


if __name__ == "__main__":
    main()
