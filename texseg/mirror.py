"""Replace the pixels that are left out by a mirror image of their neighbours.

Filters then see texture there, not an edge, and nothing depends on what those pixels held.
"""

import numpy as np

from texseg.arrays import Array, Bools, Bytes, Ints
from texseg.kernels import kernel


def mirror_into_gaps(pixels: Array, valid: Bools) -> Array:
    """A copy of `pixels` (height, width, channels) that depends only on those that are `valid`, at least one."""
    filled = np.array(pixels, order="C")
    _fill(filled.view(np.uint8), valid, np.asarray(valid.any(axis=1)))
    return filled


@kernel
def _fill(pixels: Bytes, valid: Bools, row_is_used: Bools) -> None:
    for row in np.flatnonzero(row_is_used):
        for x, source in enumerate(_mirror_sources(valid[row])):
            if source != x:
                for byte in range(pixels.shape[2]):
                    pixels[row, x, byte] = pixels[row, source, byte]
    for y, source in enumerate(_mirror_sources(row_is_used)):
        if source != y:
            for x in range(pixels.shape[1]):
                for byte in range(pixels.shape[2]):
                    pixels[y, x, byte] = pixels[source, x, byte]


@kernel
def _mirror_sources(valid: Bools) -> Ints:
    """For each place on a line, itself if valid, else its reflection into the nearest valid run."""
    length = valid.size
    sources = np.empty(length, np.int32)
    start = previous_stop = 0
    while start < length:
        if not valid[start]:
            start += 1
            continue
        stop = start
        while stop < length and valid[stop]:
            stop += 1
        run = stop - start
        # A run claims everything up to the line's end; the next run takes back its half of the gap.
        last = stop
        while last < length and not valid[last]:
            last += 1
        for place in range((previous_stop + start) // 2 if previous_stop else 0, last):
            offset = (place - start) % (2 * run)
            sources[place] = start + min(offset, 2 * run - 1 - offset)
        start, previous_stop = last, stop
    return sources
