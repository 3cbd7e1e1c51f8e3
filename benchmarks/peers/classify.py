"""Texture classification by local binary patterns at three radii and a support vector machine."""

import numpy as np
from skimage.feature import local_binary_pattern
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def describe(grey):
    codes = {8 * radius: local_binary_pattern(grey, 8 * radius, radius, "uniform") for radius in (1, 2, 3)}
    counts = [np.bincount(code.astype(int).ravel(), minlength=points + 2) for points, code in codes.items()]
    return np.concatenate(counts) / grey.size


def fit(descriptors, names):
    return make_pipeline(StandardScaler(), SVC(C=100)).fit(descriptors, names)
