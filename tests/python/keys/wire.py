"""Reads a whole exchange as docs/reference/key-messages.md describes it, without the library."""

import io
import struct
from dataclasses import dataclass

from parifold.reconcile import Receiver, Sender

MORE, DONE, DROP = range(3)
HEADER_BYTES = 40


def exchange(own, other, **options):
    """The two parties once they are done, and all their messages."""
    sender, receiver = Sender(own, **options), Receiver(other, **options)
    messages = [sender.start()]
    while messages[-1] is not None:
        messages.append(receiver.step(messages[-1]))
        messages.append(sender.step(messages[-1]))
    return sender, receiver, messages[:-1]


class Body(io.BytesIO):
    def number(self):
        (byte,) = self.read(1)
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def numbers(self, count):
        return [self.number() for _ in range(count)]

    def bits(self, count):
        """Pass over so many bits, and return their number."""
        assert len(self.read(-(-count // 8))) == -(-count // 8)
        return count

    def hash_bits(self):
        self.bits(64 + 128)
        return self.bits(128)


def bodies_of(messages):
    for number, message in enumerate(messages):
        size = len(message) - HEADER_BYTES
        assert struct.unpack_from("<4sIII", message) == (b"PFKR", 1, number, size)
        body = Body(message[HEADER_BYTES:])
        yield body
        assert body.read() == b""


@dataclass
class Frame:
    length: int
    rows: int = 0
    state: int = MORE
    leak: int = 0
    asked: int = 0


def still_open(frames):
    return [frame for frame in frames if frame.state == MORE]


def joined(frames, count):
    longer = [Frame(0) for _ in range(count)]
    for number, frame in enumerate(frames):
        longer[number * count // len(frames)].length += frame.length
        longer[number * count // len(frames)].leak += frame.leak
    return longer


def frames_of_bits(messages):
    bodies = bodies_of(messages)
    body = next(bodies)
    has_samples, one_way, is_last, length, z, probe_rows, _ = body.numbers(7)
    assert (has_samples, is_last) == (0, 1)
    frames = []
    while sum(frame.length for frame in frames) < length:
        frames.append(Frame(*body.numbers(1 + one_way)))
    may_join = True
    while probed := [frame for frame in still_open(frames) if frame.rows == 0]:
        for frame in probed:
            frame.leak += body.bits(probe_rows * z)
        body = next(bodies)
        if may_join:
            frames = probed = joined(frames, body.number())
            may_join = False
        for frame in probed:
            frame.state = body.number()
            frame.rows = body.number() if frame.state == MORE else 0
        body = next(bodies, None)
    for frame in still_open(frames):
        frame.leak += body.hash_bits() + body.bits(frame.rows * z)
    while still_open(frames):
        body = next(bodies)
        for frame in still_open(frames):
            frame.state = body.number()
            count = body.number() if frame.state != DROP else 0
            frame.asked = len(body.numbers(count)) if frame.state == MORE else 0
        body = next(bodies, None)
        for frame in still_open(frames):
            frame.leak += body.bits(frame.asked)
    assert next(bodies, None) is None
    return frames


def frames_of_samples(messages):
    bodies = bodies_of(messages)
    body = next(bodies)
    has_samples, _, is_last, length, _, count, *_ = body.numbers(9)
    assert (has_samples, is_last) == (1, 1)
    frames = [Frame(length // count // 8 * 8) for _ in range(count)]
    exposed = body.numbers(count)
    # The syndromes are all that the confirmations and the rotations leave of the message.
    syndrome_bytes = (len(body.getvalue()) - body.tell()) // count - 40 - frames[0].length
    for frame, bits in zip(frames, exposed, strict=True):
        frame.leak = bits + body.hash_bits() + body.bits(8 * syndrome_bytes)
    body.bits(8 * count * frames[0].length)
    for answer in bodies:
        for frame in still_open(frames):
            frame.state = answer.number()
        if body := next(bodies, None):
            revealed = 8 * body.number()
            for frame in still_open(frames):
                frame.leak += body.bits(revealed)
    assert still_open(frames) == []
    return frames
