"""Calls in flight, and arrays that the library's threads convert."""

import gc
import queue
import threading
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from parifold import Code, Decoder, Encoder, HarqBuffer, InputError, InputWarning, Job

CODE = Code("wifi:n=648,rate=1/2")


def noisy(code, batch, sigma=0.8, seed=1):
    random = np.random.default_rng(seed)
    messages = random.integers(0, 2, (*batch, code.k))
    return messages, random.normal(1 - 2.0 * Encoder(code).encode(messages), sigma)


def assert_same(result, expected):
    for field in ("bits", "ok", "iterations", "soft"):
        np.testing.assert_array_equal(getattr(result, field), getattr(expected, field), strict=True)


def test_any_layout_gives_what_a_contiguous_array_gives(device):
    decoder = Decoder(CODE, device=device)
    values = noisy(CODE, (6, 100))[1]
    for view in (
        values,
        np.asfortranarray(values[0]),
        np.asfortranarray(values),
        values[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        np.repeat(values, 2, axis=-1)[..., ::2],
        values[:, ::2],
        values[:, :7],
        values[:, 3:4],
        np.broadcast_to(values[0, 0], (9, CODE.sent)),
        values.astype(">f8"),
    ):
        expected = decoder.decode(np.ascontiguousarray(view, "f4"), soft=True)
        assert_same(decoder.decode(view, soft=True), expected)


def test_no_copy_of_the_whole_input_is_made(device):
    decoder = Decoder(CODE, device=device)
    messages, values = noisy(CODE, (4000,), 0.5)
    transposed, hard = np.asfortranarray(values), (values < 0).astype(np.int64)
    tracemalloc.start()
    results = [
        decoder.decode(values).ok.mean(),
        decoder.decode(transposed).ok.mean(),
        decoder.decode(hard, crossover=0.02).ok.mean(),
    ]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert min(results) > 0.99
    assert peak < 1.2 * messages.size


def test_submitted_calls_give_what_blocking_ones_give(device):
    decoder = Decoder(CODE, device=f"{device},{device}")
    inputs = [noisy(CODE, (30,), seed=seed)[1] for seed in range(12)]
    expected = [decoder.decode(values, soft=True, iterations=7) for values in inputs]
    ended = []
    futures = [decoder.submit(values.copy(), soft=True, iterations=7) for values in inputs]
    for future in futures:
        assert not future.cancel()
        future.add_done_callback(ended.append)
    del decoder
    gc.collect()
    for future, blocking in zip(futures, expected, strict=True):
        assert_same(future.result(), blocking)
    assert max(result.iterations.max() for result in expected) == 7
    assert set(futures[:-1]) <= set(ended)


def test_a_future_has_the_error_or_the_warning_of_its_call():
    decoder = Decoder(CODE)
    with pytest.raises(InputError, match="648 soft values"):
        decoder.submit(np.ones(5))
    with pytest.raises(InputError, match="0 or 1, not 2"):
        decoder.submit(np.full(648, 2), crossover=0.1).result()
    with pytest.warns(InputWarning, match="positive_is_one"):
        assert not decoder.submit(-noisy(CODE, (16,), 0.5)[1]).result().ok.any()


def test_jobs_with_reserved_harq_buffers_are_submitted_together():
    decoder = Decoder.for_jobs("nr", frames=2, message_bits=3000, sent_bits=4000)
    harq = HarqBuffer()
    decoder.reserve(harq, 1032)
    futures = []
    for rv in (0, 2):
        code = Code(f"nr:tbs=1032,rate=0.8,g=1300,qm=2,rv={rv}")
        payload, samples = noisy(code, (), 0.75)
        jobs = Job(code, samples, harq=harq), Job(code, samples, iterations=2)
        futures.append(decoder.submit_jobs(jobs))
    (first, alone), (second, _) = (future.result() for future in futures)
    assert (bool(first.ok), int(alone.iterations), bool(second.ok)) == (False, 2, True)
    assert (second.bits == payload).all()
    assert decoder.submit_jobs([]).result() == []


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it needs Linux's /proc")
def test_staging_threads_obey_their_number_and_then_sleep(device):
    def tasks():
        return set(Path("/proc/self/task").iterdir())

    def activity(task):
        switches = [line for line in (task / "status").read_text().splitlines() if "ctxt" in line]
        return switches, (task / "stat").read_text().split()[13:15]

    values = noisy(CODE, (4000,), 0.5)[1]
    # The driver starts its own threads.
    Decoder(CODE, device=device, threads=1).decode(values)
    for threads in (1, 3):
        decoder = Decoder(CODE, device=device, threads=threads)
        others = tasks()
        decoder.submit(values).result()
        pythons = {str(thread.native_id) for thread in threading.enumerate()}
        own = [task for task in tasks() - others if task.name not in pythons]
        assert len(own) == threads
        # A thread may not have reached its sleep yet.
        for _ in range(100):
            before = list(map(activity, own))
            time.sleep(0.1)
            if list(map(activity, own)) == before:
                break
        else:
            pytest.fail("an idle thread runs")


def test_a_callback_that_waits_for_a_later_call_is_refused():
    decoder = Decoder(CODE, device="cpu")
    errors = queue.Queue()

    def submit_and_wait(_):
        try:
            decoder.submit(np.ones(648)).result()
        except InputError as error:
            errors.put(str(error))

    # A future that is done already would run the callback in this thread.
    while errors.empty():
        decoder.submit(np.zeros((200, 648), "i1")).add_done_callback(submit_and_wait)
        decoder.decode(np.ones(648))
    assert "callback" in errors.get()


def test_earlier_futures_are_done_when_decode_returns():
    decoder = Decoder(CODE, device="cpu")
    values = noisy(CODE, (200,), 1.5)[1]
    futures = [decoder.submit(values) for _ in range(8)]
    decoder.decode(values[0])
    assert all(future.done() for future in futures)


def test_a_large_result_gives_its_memory_to_a_later_one_only_when_no_view_is_left():
    decoder = Decoder(CODE, device="cpu")
    messages = np.random.default_rng(1).integers(0, 2, (3, 14_000, CODE.k), np.int8)
    llrs = 9 - 18 * Encoder(CODE).encode(messages)
    first = decoder.decode(llrs[0]).bits
    address, view = first.ctypes.data, first[5:].T[::2]
    del first
    second = decoder.decode(llrs[1], iterations=3).bits
    assert not np.shares_memory(second, view)
    np.testing.assert_array_equal(view, messages[0, 5:].T[::2])
    del view
    tracemalloc.start()
    third = decoder.decode(llrs[2]).bits
    taken = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert third.ctypes.data == address
    assert taken < third.nbytes / 4
    del decoder
    gc.collect()
    np.testing.assert_array_equal([second, third], messages[1:], strict=True)
