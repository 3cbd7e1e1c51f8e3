"""The size of a pixel, from the tags that microscopes and their software write in a TIFF."""

import re
from collections.abc import Callable
from contextlib import suppress

from tifffile import RESUNIT, TiffFile, TiffPage

from texseg.results import METRES, PixelSize, Unit

_INCH = 0.0254
_LEAST_SCANNER_DPI = 600  # lower figures are what cameras and editors write by default
_ZEISS_WIDTH = 1024
_SPELLINGS: dict[Unit, tuple[str, ...]] = {
    "nm": ("nm", "nanometer", "nanometre"),
    "um": ("um", "µm", "\N{GREEK SMALL LETTER MU}m", "\\u00b5m", "&#181;m", "micron", "micrometer", "micrometre"),
    "mm": ("mm", "millimeter", "millimetre"),
    "m": ("m", "meter", "metre"),
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings}
_OTHER_UNITS: dict[str, tuple[float, Unit]] = {"pm": (1e-3, "nm"), "å": (0.1, "nm"), "cm": (10, "mm"), "km": (1e3, "m")}


def pixel_size_of(tiff: TiffFile, page: TiffPage) -> tuple[PixelSize | None, str | None]:
    """The size and its source. The instrument's own tag comes before any that a program may have filled in."""
    for source, read in _READERS.items():
        with suppress(LookupError, TypeError, ValueError, ZeroDivisionError):  # the tag is absent or makes no sense
            return read(tiff, page), source
    return None, None


def _fei(tiff: TiffFile, page: TiffPage) -> PixelSize:
    scan = (tiff.fei_metadata or {})["Scan"]
    return _size(scan["PixelWidth"] * 1e6, "um", scan["PixelHeight"] * 1e6, "um")


def _zeiss(tiff: TiffFile, page: TiffPage) -> PixelSize:
    entries = tiff.sem_metadata or {}
    if "ap_image_pixel_size" in entries:
        _, side, unit = entries["ap_image_pixel_size"]
    else:
        _, side, unit = entries["ap_pixel_size"]
        side *= _ZEISS_WIDTH / page.imagewidth
    return _size(side, unit, side, unit)


def _ome(tiff: TiffFile, page: TiffPage) -> PixelSize:
    found = dict(reversed(re.findall(r'PhysicalSize(\w{1,5})="([^"]{1,40})"', tiff.ome_metadata or "")))
    x_unit, y_unit = found.get("XUnit", "um"), found.get("YUnit", "um")
    return _size(float(found["X"]), x_unit, float(found["Y"]), y_unit)


def _imagej(tiff: TiffFile, page: TiffPage) -> PixelSize:
    entries = tiff.imagej_metadata or {}
    across, down = page.resolution
    return _size(1 / across, entries["unit"], 1 / down, entries.get("yunit", entries["unit"]))


def _resolution(tiff: TiffFile, page: TiffPage) -> PixelSize:
    length = {RESUNIT.INCH: _INCH, RESUNIT.CENTIMETER: 0.01}[RESUNIT(page.resolutionunit)]
    across, down = page.resolution
    if round(min(across, down) * _INCH / length) < _LEAST_SCANNER_DPI:
        raise ValueError("a screen's or a printer's resolution")
    return _size(1e6 * length / across, "um", 1e6 * length / down, "um")


def _size(x: float, x_unit: str, y: float, y_unit: str) -> PixelSize:
    (x_factor, unit), (y_factor, other) = _unit(x_unit), _unit(y_unit)
    x, y = x * x_factor, y * y_factor * METRES[other] / METRES[unit]
    return PixelSize(x=float(f"{x:.9g}"), y=float(f"{y:.9g}"), unit=unit)  # without the noise of the arithmetic


def _unit(spelling: object) -> tuple[float, Unit]:
    name = str(spelling).strip().lower().removesuffix("s")
    return _OTHER_UNITS.get(name) or (1, _UNITS[name])


_READERS: dict[str, Callable[[TiffFile, TiffPage], PixelSize]] = {
    "FEI": _fei,
    "Zeiss": _zeiss,
    "OME": _ome,
    "ImageJ": _imagej,
    "TIFF resolution": _resolution,
}
