"""Key reconciliation: Alice's and Bob's keys differ in a few of their bits, and end equal."""

import numpy as np

from parifold.reconcile import Receiver, Sender

# This stands in for the quantum channel.
random = np.random.default_rng(1)
alices = random.integers(0, 2, 1_000_000, dtype=np.int8)
bobs = alices ^ (random.random(alices.size) < 0.048)

# A rough figure for the error rate will do.
alice, bob = Sender(alices, qber=0.04), Receiver(bobs, qber=0.04)
message: bytes | None = alice.start()
while message is not None:
    message = alice.step(bob.step(message))

verdict = "equal" if np.array_equal(alice.key, bob.key) else "different"
print(f"{verdict} keys of {bob.key.size} bits, of which {bob.leaked_bits} have leaked")
