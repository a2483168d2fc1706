import multiprocessing
import pickle
from pathlib import Path

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, PATIENCE, eventually, only_on, output_of, python, same, sample

LARGE = (64, 1024, 1024)  # so that it stands out in the counters
MIB = 1 << 20


def holds_a_large_image():
    return cuvis_cuda.counters(DEVICE).live_bytes >= 64 * MIB


def fill_what_arrives(images):
    images.get(timeout=PATIENCE).fill(6)


def send_and_leave(images):
    images.put(cuvis_cuda.image(sample(4), DEVICE))


def test_a_pickle_holds_no_pixels_and_outlives_the_senders_reference():
    pickled = pickle.dumps(cuvis_cuda.empty(LARGE, "uint8", DEVICE))
    assert len(pickled) < 1000 and holds_a_large_image()
    assert pickle.loads(pickled).shape == LARGE
    assert eventually(lambda: not holds_a_large_image())


def test_a_pickle_that_is_never_opened_is_freed_after_its_lifetime():
    cuvis_cuda.set_pickle_lifetime(0.05)
    try:
        pickled = pickle.dumps(cuvis_cuda.empty(LARGE, "uint8", DEVICE))
    finally:
        cuvis_cuda.set_pickle_lifetime(600)
    assert eventually(lambda: not holds_a_large_image())
    with pytest.raises(cuvis_cuda.EndedError, match="pickle lifetime"):
        pickle.loads(pickled)


def test_a_queue_passes_the_memory_itself(cube):
    spawn = multiprocessing.get_context("spawn")
    images = spawn.Queue()
    worker = spawn.Process(target=fill_what_arrives, args=[images], daemon=True)
    worker.start()
    images.put(cube)
    worker.join(PATIENCE)
    assert worker.exitcode == 0 and same(cube, sample() * 0 + 6)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    "start",
    [
        "spawn",
        pytest.param("fork", marks=only_on("host")),
        pytest.param("forkserver", marks=only_on("host")),
    ],
)
def test_a_workers_last_act_may_be_to_send_an_image(cube, start):
    pickle.loads(pickle.dumps(cube))  # so that a fork inherits pickling under way
    context = multiprocessing.get_context(start)
    images = context.Queue()
    worker = context.Process(target=send_and_leave, args=[images], daemon=True)
    worker.start()
    assert eventually(lambda: not images.empty())
    worker.join(0.3)
    image = images.get(timeout=PATIENCE)
    worker.join(PATIENCE)
    assert worker.exitcode == 0 and same(image, sample(4))


def test_a_pickled_frame_keeps_its_slot_and_stays_read_only(name, publisher):
    subscriber = cuvis_cuda.Subscriber(name)
    publisher.publish(sample(1))
    pickled = pickle.dumps(subscriber.receive(PATIENCE))
    for number in range(2, 12):
        publisher.publish(sample(number))
    image = pickle.loads(pickled)
    for number in range(12, 22):
        publisher.publish(sample(number))
    assert type(image) is cuvis_cuda.Image and image.read_only and same(image, sample(1))


def test_memory_that_cannot_be_shared_is_pickled_as_it_is_now():
    array = sample()
    image = cuvis_cuda.from_dlpack(array)
    first = pickle.loads(pickle.dumps(image))
    array += 1
    assert same(pickle.loads(pickle.dumps(image)), sample(1)) and same(first, sample())


def test_a_buffer_pickles_too():
    buffer = pickle.loads(pickle.dumps(cuvis_cuda.allocate_from(np.uint8([1, 2]), DEVICE)))
    assert type(buffer) is cuvis_cuda.Buffer and buffer.numpy().tolist() == [1, 2]


def test_the_work_for_a_pickle_does_not_grow_with_those_that_wait():
    code = """
        import pickle, threading
        stretches = {}
        longest = 0

        # Counts the lines that a thread runs for one send, or from one wait to the next.
        def trace(frame, event, argument):
            global longest
            thread = threading.get_ident()
            if event == "call" and frame.f_code.co_name in ("send", "wait"):
                stretches[thread] = 0
            if event == "line" and frame.f_code.co_filename.endswith("_pickling.py"):
                stretches[thread] = stretches.get(thread, 0) + 1
                longest = max(longest, stretches[thread])
            return trace

        image = cuvis_cuda.allocate(8, DEVICE)
        threading.settrace(trace)
        sys.settrace(trace)
        for _ in range(2000):
            pickle.dumps(image)
        print(longest)
    """
    assert 0 < int(output_of(python(code))) < 200


@only_on("host")
def test_a_receipt_is_not_lost_among_more_pickles_than_a_board_has_cells():
    code = """
        import pickle
        from cuvis_cuda import _pickling
        from support import eventually
        small = cuvis_cuda.allocate(8, DEVICE)
        first = pickle.dumps(cuvis_cuda.allocate(64 << 20, DEVICE))
        last = [pickle.dumps(small) for _ in range(_pickling._CELLS)][-1]
        with _pickling._outbox._changed:  # both receipts come before the sender looks
            pickle.loads(first)
            pickle.loads(last)
        print(eventually(lambda: cuvis_cuda.counters(DEVICE).live_bytes < 64 << 20))
    """
    assert output_of(python(code, cwd=Path(__file__).parent)) == "True"


def test_pickles_are_sent_and_ended_where_python_can_start_no_thread():
    code = """
        import pickle, threading
        threading.stack_size(1 << 50)
        pickle.loads(pickle.dumps(cuvis_cuda.allocate(64 << 20, DEVICE)))
        print(pickle.loads(pickle.dumps(cuvis_cuda.allocate_from(b"cube", DEVICE))).nbytes)
        cuvis_cuda.trim(DEVICE)
        print(cuvis_cuda.counters(DEVICE).live_bytes < 64 << 20)
    """
    assert output_of(python(code)).split() == ["4", "True"]
