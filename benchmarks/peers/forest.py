"""The recipe of ilastik and Trainable Weka, as scikit-image documents it: multiscale filters and a random forest."""

import numpy as np
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier


def fit_forest(images, scribbles):
    """A function from an image to its labels. It uses every core."""
    marked = [(_features(image)[marks > 0], marks[marks > 0]) for image, marks in zip(images, scribbles, strict=True)]
    forest = RandomForestClassifier(n_estimators=50, max_depth=10, max_samples=0.2, n_jobs=-1, random_state=0)
    forest.fit(*map(np.concatenate, zip(*marked, strict=True)))

    def label(image):
        features = _features(image)
        return forest.predict(features.reshape(-1, features.shape[-1])).reshape(features.shape[:-1])

    return label


def _features(image):
    return multiscale_basic_features(np.atleast_3d(image), sigma_min=1, sigma_max=16, channel_axis=-1)
