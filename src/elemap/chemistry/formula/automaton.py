"""Builds the Aho-Corasick table with which a kernel looks for many words in one pass."""

from collections import deque
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

FOUND = 1


def automaton(words: Iterable[str]) -> NDArray[np.uint16]:
    """Return steps by state and byte that reach `FOUND`, and stay, once any word has passed."""
    trie: list[dict[int, int]] = [{}, dict.fromkeys(range(128), FOUND)]
    for word in words:
        state = 0
        *stem, last = word.encode()
        for byte in stem:
            state = trie[state].setdefault(byte, len(trie))
            if state == len(trie):
                trie.append({})
        trie[state][last] = FOUND
    steps = np.zeros((len(trie), 128), np.uint16)
    steps[FOUND] = FOUND
    queue = deque([(0, 0)])
    while queue:
        state, fallback = queue.popleft()
        steps[state] = steps[fallback]
        for byte, child in trie[state].items():
            if steps[state, byte] != FOUND:
                if child != FOUND:
                    queue.append((child, int(steps[state, byte])))
                steps[state, byte] = child
    return steps
