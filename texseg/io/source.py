"""Open a file that a user gave, and put whatever is wrong with it into words."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from texseg import limits
from texseg.errors import InvalidImageError, LimitError, TexsegError

Source = bytes | str | PathLike[str]
"""A file's contents, or its path."""

_SIGNATURES = {
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "JPEG": rb"\xff\xd8\xff",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "BMP": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "GIF": rb"GIF8[79]a",
    "Netpbm": rb"P[1-6f]\s",
    "NumPy": rb"\x93NUMPY",
}
_STRANGERS = {
    rb"\Z": "is empty; send the image's bytes",
    rb"....ftyp(hei|hev|mif|msf|avi)": "is HEIC or AVIF, which is not read; export it as JPEG or PNG",
    rb"%PDF": "is a PDF; export the image in it as PNG or TIFF",
    rb".*<svg": "is an SVG drawing, which has no pixels; export it as PNG",
    rb"8BPS|gimp xcf|PDN3": "is a paint program's own document; export it, or its one layer, as PNG",
    rb"PK\x03\x04": "is a zip archive; send one image, or send the archive as a batch",
    rb".{128}DICM": "is DICOM, which is not read; export it as a 16-bit TIFF or PNG",
    rb"(\xef\xbb\xbf)?[\t\n\r -~]{8}[^\0]*\Z": "is text, not an image; send the image itself, not its name or address",
}


@contextmanager
def opened(source: Source) -> Iterator[tuple[BinaryIO, str]]:
    """The file and the name of its format. Any failure in the block becomes an `InvalidImageError`."""
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InvalidImageError(f"cannot open {source!s}: {error.strerror}") from error
    with file:
        form = _format_of(file.read(512))
        file.seek(0)
        try:
            yield file, form
        except TexsegError:
            raise
        except Exception as error:  # codecs raise every kind of exception on a damaged file
            cause = re.sub(r"<.*>", "", str(error))[:120].strip() or type(error).__name__
            raise InvalidImageError(
                f"the {form} file is damaged, cut short or of a rare kind ({cause}); save or send it again"
            ) from error


def check_size(width: int, height: int, channels: int) -> None:
    """Refuse, before any decoding, an image that is past the limits."""
    if min(width, height, channels) < 1:
        raise InvalidImageError(f"the image is {width}×{height}, so it has no pixels; save it again")
    if channels > limits.MAX_CHANNELS:
        raise LimitError(f"the image's pixels have {channels} channels, and the most is {limits.MAX_CHANNELS}")
    most = min(limits.MAX_PIXELS, limits.MAX_VALUES // channels)
    if width * height > most:
        raise LimitError(f"the image has {width}×{height} pixels, and the most is {most:,}; crop it or scale it down")


def check_in_range(page: int, pages: int) -> None:
    if not 0 <= page < pages:
        raise InvalidImageError(f"`page` is {page}, but the file has {pages} page(s), numbered from 0")


def _format_of(start: bytes) -> str:
    for form, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return form
    causes = (cause for signature, cause in _STRANGERS.items() if re.match(signature, start, re.DOTALL))
    raise InvalidImageError("the file " + next(causes, "is not a PNG, JPEG, TIFF, WebP, BMP, GIF or Netpbm image"))
