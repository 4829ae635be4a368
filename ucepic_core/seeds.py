"""Randomness that derives from the seed and the record, never from the order of the work."""

import hashlib
import json
import random


def stable_hash(*key: object) -> int:
    """A 63-bit hash that is the same in every process."""
    digest = hashlib.blake2b(json.dumps(key).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


def seeded(*key: object) -> random.Random:
    return random.Random(stable_hash(*key))
