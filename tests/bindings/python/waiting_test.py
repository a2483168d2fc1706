import asyncio
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cuvis_cuda
from support import PATIENCE, eventually, only_on, output_of, python, same, sample


def in_time(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, PATIENCE))


def test_a_timeout_is_waited_out_and_named(name, publisher):
    with pytest.raises(cuvis_cuda.TimedOutError, match="0 of the 1 subscribers"):
        publisher.wait_for_subscribers(1, 0)
    subscriber = cuvis_cuda.Subscriber(name)
    start = time.monotonic()
    with pytest.raises(TimeoutError, match=r"no frame .* 0\.12 s"):
        subscriber.receive(0.12)
    assert time.monotonic() - start >= 0.12


@pytest.mark.parametrize("timeout", [-1, float("nan")])
def test_a_senseless_timeout_is_refused(subscriber, timeout):
    with pytest.raises(cuvis_cuda.ArgumentError, match="None for no limit"):
        subscriber.receive(timeout)


@pytest.mark.parametrize("spin", [False, True])
def test_other_threads_run_during_a_receive(name, publisher, spin):
    with ThreadPoolExecutor() as pool, cuvis_cuda.Subscriber(name, spin=spin) as subscriber:
        waiting = pool.submit(subscriber.receive, float("inf"))
        assert eventually(waiting.running)
        time.sleep(0.1)
        publisher.publish(sample())
        assert same(waiting.result(PATIENCE), sample())


def test_closing_ends_another_threads_loop(subscriber):
    with ThreadPoolExecutor() as pool:
        frames = pool.submit(list, subscriber)
        time.sleep(0.1)
        subscriber.close()
        assert frames.result(PATIENCE) == []


def is_interrupted(call, *arguments):
    code = f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        name = sys.argv[1]
        publisher = cuvis_cuda.Publisher(name, (2, 2), "uint8", DEVICE, slots=6)
        subscriber = cuvis_cuda.Subscriber(name, "every")
        try:
            print("waiting")
            {call}
        except KeyboardInterrupt:
            print("interrupted")
    """
    with python(code, *arguments) as process:
        assert process.stdout.readline() == "waiting\n"
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        return process.communicate(timeout=PATIENCE) == ("interrupted\n", "")


@only_on("host")
@pytest.mark.parametrize(
    "call",
    [
        "next(subscriber)",
        "cuvis_cuda.Subscriber(name + '-absent', spin=True).receive()",
        "publisher.wait_for_subscribers(2)",
        "[publisher.acquire() for _ in range(7)]",
        "[publisher.publish(np.ones((2, 2), np.uint8)) for _ in range(7)]",
        "belt = cuvis_cuda.Publisher(name + '-lines', (None, 2), 'uint8', DEVICE, slots=6); "
        "slow = cuvis_cuda.Subscriber(belt.name, 'every'); belt.publish(np.ones((9, 2), np.uint8))",
    ],
)
def test_a_wait_answers_ctrl_c(name, call):
    assert is_interrupted(call, name)


@only_on("host")
@pytest.mark.parametrize(
    "call",
    [
        "cuvis_cuda.open(bytes.fromhex(sys.argv[2]), timeout=None)",
        "cuvis_cuda.Subscriber(name + '-stopped', timeout=None)",
    ],
)
def test_a_question_to_a_stopped_process_answers_ctrl_c(name, call):
    code = """
        import signal
        publisher = cuvis_cuda.Publisher(sys.argv[1] + "-stopped", (2, 2), "uint8", DEVICE)
        buffer = cuvis_cuda.allocate(1, DEVICE)
        print(buffer.export().hex())
        signal.raise_signal(signal.SIGSTOP)
    """
    with python(code, name) as stopped:
        payload = stopped.stdout.readline().strip()
        assert eventually(lambda: ") T " in Path(f"/proc/{stopped.pid}/stat").read_text())
        assert is_interrupted(call, name, payload)


def test_daemon_threads_may_be_waiting_when_python_exits(name):
    code = """
        import threading, time
        publisher = cuvis_cuda.Publisher(sys.argv[1], (2, 2), "uint8", DEVICE)
        subscriber = cuvis_cuda.Subscriber(sys.argv[1] + "-absent")

        def publish():
            while True:
                publisher.publish(np.ones((2, 2), np.uint8))

        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)

        sys.slow_exit = SlowExit()
        for work in (subscriber.receive, publish):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
        print("leaving")
    """
    assert output_of(python(code, name)) == "leaving"


def test_async_for_gets_every_frame_while_other_tasks_run(publisher, subscriber):
    async def produce():
        for number in range(10):
            await asyncio.sleep(0.005)
            await asyncio.to_thread(publisher.publish, sample(number))
        publisher.close()

    async def consume():
        producer = asyncio.create_task(produce())
        numbers = [int(frame.numpy()[0, 0, 0]) async for frame in subscriber]
        await producer
        return numbers

    assert in_time(consume()) == list(range(10))


def test_a_cancelled_wait_loses_no_frame(publisher, subscriber):
    async def scenario():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(anext(subscriber), 0.05)
        publisher.publish(sample())
        return await anext(subscriber)

    assert in_time(scenario()).sequence == 1


def test_closing_ends_an_async_for(subscriber):
    async def scenario():
        asyncio.get_running_loop().call_later(0.05, subscriber.close)
        return [frame async for frame in subscriber]

    assert in_time(scenario()) == []


@pytest.mark.parametrize(
    "receive", [next, lambda frames: in_time(anext(frames))], ids=["for", "async for"]
)
def test_a_full_quota_waits_for_another_thread_to_let_go(publisher, subscriber, receive):
    for _ in range(3):
        publisher.publish(sample())
    held = [next(subscriber), next(subscriber)]
    with pytest.raises(cuvis_cuda.LimitError, match="quota"):
        subscriber.receive(0.01)
    threading.Timer(0.05, held.clear).start()
    assert receive(subscriber).sequence == 3
