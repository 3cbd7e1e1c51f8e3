"""A filter bank among a model's arrays, so that the model predicts the same whatever bank later releases prefer."""

import numpy as np

from texseg.arrays import Arrays
from texseg.errors import InvalidModelError
from texseg.features.bank import Bank


def bank_arrays(bank: Bank) -> Arrays:
    return {
        "frequencies": np.array(bank.frequencies, np.float32),
        "bank": np.array([bank.angles, bank.bandwidth, bank.cell], np.float32),
    }


def stored_bank(arrays: Arrays) -> Bank:
    """The inverse of `bank_arrays`, for finite arrays of its shapes. A bank that no fit gives is refused."""
    angles, bandwidth, cell = arrays["bank"].tolist()
    frequencies = tuple(round(frequency, 6) for frequency in arrays["frequencies"].tolist())
    bank = Bank(frequencies, int(angles), round(bandwidth, 6), int(cell))
    is_sound = (
        1 <= bank.filters <= 64
        and all(0.02 <= frequency <= 0.5 for frequency in bank.frequencies)
        and 0.1 <= bank.bandwidth <= 2
        and bank.cell in (2, 4, 8)
    )
    if not is_sound:
        raise InvalidModelError("the model's filter bank is damaged; fit it again")
    return bank
