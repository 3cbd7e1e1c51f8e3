"""A small multilayer perceptron, trained by Adam (Kingma and Ba, 2015) in a fraction of a second."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from texseg import progress
from texseg.arrays import Floats, Labels
from texseg.clustering.gmm import softmax
from texseg.kernels import kernel

Batches = Callable[[], tuple[Floats, Labels]]
"""Gives fresh rows of features, of about unit variance, and the class of each, from 0."""

_WEIGHT_DECAY = 0.1
_WARM_UP_STEPS = 20


@dataclass(frozen=True)
class Network:
    """Each layer has shape (inputs + 1, outputs), and its last row is the bias. Hidden units are rectified."""

    layers: Sequence[Floats]

    @classmethod
    def random(cls, widths: Sequence[int], rng: np.random.Generator) -> Self:
        layers = [rng.standard_normal((a + 1, b), np.float32) * np.float32(a**-0.5) for a, b in pairwise(widths)]
        return cls(layers)

    def scores(self, rows: Floats) -> Floats:
        """The log probability of each class, but for a constant in each row."""
        return self._activations(rows)[-1]

    def train(self, batches: Batches, steps: int, rate: float) -> None:
        """Lower the cross-entropy, at a learning rate that falls from `rate` to nothing."""
        moments = [np.zeros((2, layer.size), np.float32) for layer in self.layers]
        for step in range(steps):
            step_size = np.float32(rate * min((step + 1) / _WARM_UP_STEPS, 1 - step / steps))
            unbias = np.float32(1 / (1 - 0.99 ** (step + 1)))
            for layer, gradient, moment in zip(self.layers, self.gradients(*batches()), moments, strict=True):
                _adam(layer.ravel(), gradient.ravel(), moment, step_size, unbias, np.float32(_WEIGHT_DECAY))
            if step % 100 == 0:
                progress.report(step / steps)

    def gradients(self, rows: Floats, classes: Labels) -> list[Floats]:
        """The mean cross-entropy's derivative by each layer."""
        *inputs, scores = self._activations(rows)
        error = softmax(scores)[0]
        error[np.arange(len(rows)), classes] -= 1
        error /= len(rows)
        gradients = [np.empty_like(layer) for layer in self.layers]
        for depth in reversed(range(len(self.layers))):
            np.matmul(inputs[depth].T, error, out=gradients[depth][:-1])
            error.sum(axis=0, out=gradients[depth][-1])
            if depth:
                error = error @ self.layers[depth][:-1].T
                error *= inputs[depth] > 0
        return gradients

    def _activations(self, rows: Floats) -> list[Floats]:
        activations = [rows]
        for layer in self.layers:
            sums = activations[-1] @ layer[:-1]
            _add_bias(sums, layer[-1], np.float32(-np.inf if layer is self.layers[-1] else 0))
            activations.append(sums)
        return activations


@kernel
def _add_bias(sums: Floats, bias: Floats, least: np.float32) -> None:
    for row in range(sums.shape[0]):
        for unit in range(sums.shape[1]):
            sums[row, unit] = max(sums[row, unit] + bias[unit], least)


@kernel
def _adam(
    weights: Floats, gradient: Floats, moments: Floats, rate: np.float32, unbias: np.float32, decay: np.float32
) -> None:
    tiny = np.float32(1e-12)  # keeps the moments of a dead unit from turning subnormal
    mean, square = moments[0], moments[1]
    for i in range(weights.size):
        slope = gradient[i] + tiny
        mean[i] += np.float32(0.1) * (slope - mean[i])
        square[i] += np.float32(0.01) * (slope * slope - square[i])
        weights[i] -= rate * (mean[i] / np.sqrt(square[i] * unbias + tiny) + decay * weights[i])
