"""Limits that hold for every algorithm. Each spec adds its own, on pixels and work."""

MIN_SIDE = 16
MAX_PIXELS = 128_000_000
MAX_CHANNELS = 32
MAX_VALUES = 4 * MAX_PIXELS
"""Pixels times channels."""
MAX_CLASSES = 64
MAX_TRAINING_PIXELS = 128_000_000
"""All the images and samples of one fit, together."""
MAX_MODEL_BYTES = 256 * 2**20
"""A model's arrays, unpacked."""
