"""Gabor segmentation as it is usually scripted: OpenCV's filtering, then scikit-learn's clustering."""

from itertools import product

import cv2
import numpy as np
from skimage.filters import gabor_kernel
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

KERNELS = [gabor_kernel(frequency, turn * np.pi / 6) for frequency, turn in product((0.05, 0.1, 0.2, 0.4), range(6))]
SAMPLING = 13  # fit on one pixel in so many


def segment(image, classes, clustering="kmeans"):
    planes, grey = [], image
    if image.ndim == 3:
        planes = list(cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(np.float32)))
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    centred = (grey - grey.mean()).astype(np.float32)
    for kernel in KERNELS:
        even, odd = (cv2.filter2D(centred, -1, part.astype(np.float32)) for part in (kernel.real, kernel.imag))
        planes.append(cv2.magnitude(even, odd))
    features = np.column_stack([cv2.GaussianBlur(plane, (0, 0), 10).ravel() for plane in planes])
    features -= features.mean(axis=0)
    features /= features.std(axis=0) + 1e-9
    clusterer = KMeans(classes) if clustering == "kmeans" else GaussianMixture(classes, reg_covar=1e-4)
    return clusterer.set_params(random_state=0).fit(features[::SAMPLING]).predict(features).reshape(grey.shape)
