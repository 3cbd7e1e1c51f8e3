"""Write PNG files quickly: one fixed filter and zlib-ng, where libpng would try five filters on every row."""

import struct

import imagecodecs
import numpy as np

from texseg.arrays import Array, Labels
from texseg.errors import LimitError
from texseg.io.colours import PALETTE

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
_INDEXED = 3
_NO_FILTER, _UP_FILTER = 0, 2


def encode_image(pixels: Array) -> bytes:
    """A PNG of uint8 or uint16 pixels: grey or RGB, and then any transparency."""
    pixels = np.atleast_3d(pixels)
    stored, rows = _as_bytes(pixels), np.empty((len(pixels), 1 + pixels[0].nbytes), np.uint8)
    rows[:, 0], rows[0, 1:] = _UP_FILTER, stored[0]
    np.subtract(stored[1:], stored[:-1], out=rows[1:, 1:])
    return _file(pixels, _COLOUR_TYPES[pixels.shape[2]], imagecodecs.deflate_encode(rows.tobytes(), level=1))


def encode_labels(labels: Labels, *, coloured: bool = True) -> bytes:
    """A PNG whose values are the labels: with a palette up to 255, and 16-bit grey above."""
    labels = compact(labels)
    if labels.itemsize > 2:
        raise LimitError("a PNG holds labels up to 65,535; save these as .npy")
    rows = np.empty((len(labels), 1 + labels[0].nbytes), np.uint8)
    rows[:, 0], rows[:, 1:] = _NO_FILTER, _as_bytes(labels)
    packed = imagecodecs.zlibng_encode(rows.tobytes(), level=2)
    if coloured and labels.itemsize == 1:
        return _file(labels, _INDEXED, packed, _PALETTE_CHUNK)
    return _file(labels, _COLOUR_TYPES[1], packed)


def decode_labels(data: bytes) -> Labels:
    """The inverse of `encode_labels`, for its files only."""
    width, height, depth, colour_type = struct.unpack_from(">IIBB", data, 16)
    start = 33 + (len(_PALETTE_CHUNK) if colour_type == _INDEXED else 0)
    (length,), size = struct.unpack_from(">I", data, start), depth // 8
    rows = imagecodecs.deflate_decode(data[start + 8 : start + 8 + length], out=height * (1 + width * size))
    return np.frombuffer(rows, np.uint8).reshape(height, -1)[:, 1:].view(f">u{size}").astype(f"u{size}")


def compact(labels: Labels) -> Labels:
    """The labels in the smallest unsigned type that holds them."""
    return labels if labels.dtype == np.uint8 else labels.astype(np.min_scalar_type(int(labels.max())), copy=False)


def _as_bytes(array: Array) -> Array:
    return np.ascontiguousarray(array, array.dtype.newbyteorder(">")).reshape(len(array), -1).view(np.uint8)


def _file(array: Array, colour_type: int, packed: bytes | bytearray, palette: bytes = b"") -> bytes:
    header = struct.pack(">IIBB3x", array.shape[1], array.shape[0], 8 * array.itemsize, colour_type)
    return b"".join([_SIGNATURE, _chunk(b"IHDR", header), palette, _chunk(b"IDAT", packed), _chunk(b"IEND", b"")])


def _chunk(name: bytes, body: bytes | bytearray) -> bytes:
    checksum = imagecodecs.zlibng_crc32(body, imagecodecs.zlibng_crc32(name))
    return b"".join([struct.pack(">I", len(body)), name, body, struct.pack(">I", checksum)])


# With fewer than 256 entries, Pillow would lower the depth when it saves the file again, and corrupt higher labels.
_PALETTE_CHUNK = _chunk(b"PLTE", b"".join(map(bytes, PALETTE)))
