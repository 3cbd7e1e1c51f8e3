"""What can be wrong with a caller's input. Each message names the cause and the way out."""


class TexsegError(Exception):
    """The root of every error that texseg raises on purpose."""

    code = "invalid-input"


class InvalidSpecError(TexsegError):
    """A spec is malformed, or does not suit the input that came with it."""

    code = "invalid-spec"


class InvalidImageError(TexsegError):
    """An image, mask or label map cannot be read or used."""

    code = "invalid-image"


class InvalidMarksError(TexsegError):
    """Samples, scribbles or clicks are missing or too few to learn from."""

    code = "invalid-marks"


class InvalidModelError(TexsegError):
    """A model file is damaged, or does not suit the image."""

    code = "invalid-model"


class LimitError(TexsegError):
    """The input is past a stated limit on size or work."""

    code = "limit-exceeded"
