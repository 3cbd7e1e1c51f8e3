"""Plain fuzzy c-means in scikit-fuzzy."""

import skfuzzy


def fuzzy_c_means(image, classes):
    _, memberships, *_ = skfuzzy.cmeans(image.reshape(1, -1) / 255, classes, m=2, error=0.01, maxiter=100, seed=0)
    return memberships.argmax(axis=0).reshape(image.shape)
