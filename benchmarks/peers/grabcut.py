"""OpenCV's GrabCut, with five iterations."""

import cv2
import numpy as np


def from_box(image, box):
    marks = np.full(image.shape[:2], cv2.GC_BGD, np.uint8)
    marks[box[1] : box[3], box[0] : box[2]] = cv2.GC_PR_FGD
    marks[[0, -1]] = cv2.GC_BGD  # it fails without any background
    return _cut(image, marks)


def from_strokes(image, scribbles):
    return _cut(image, np.array([cv2.GC_PR_BGD, cv2.GC_FGD, cv2.GC_BGD], np.uint8)[scribbles])


def _cut(image, marks):
    cv2.setRNGSeed(0)
    cv2.grabCut(image, marks, None, None, None, 5, cv2.GC_INIT_WITH_MASK)
    return np.isin(marks, [cv2.GC_FGD, cv2.GC_PR_FGD])
