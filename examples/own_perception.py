"""A perception model of your own: a detector that takes each green patch that is not flat for a plant.

navmind tree --recording TOUR --masks-from examples.own_perception:make --out tree
"""

import cv2
import numpy as np

LEAF_GREEN = (40, 90, 30), (75, 255, 255)  # OpenCV's hue, saturation and value: the least and the most
LEAST_PIXELS = 10
LEAST_RELIEF_M = 0.02


class PlantDetector:
    def categories(self, wanted):
        """The names that `detect` may return. `wanted` is --categories, which may be empty."""
        return ["plant"]

    def detect(self, rgb, frame, categories):
        """For each object, its category, a score and a boolean mask. `frame` has the depth and the pose."""
        small = cv2.resize(rgb, frame.depth.shape[::-1], interpolation=cv2.INTER_AREA)
        green = cv2.inRange(cv2.cvtColor(small, cv2.COLOR_RGB2HSV), *LEAF_GREEN)
        count, patches = cv2.connectedComponents(cv2.dilate(green, np.ones((5, 5))))
        for patch in range(1, count):
            mask = (patches == patch) & (green > 0) & (frame.depth > 0)
            if mask.sum() >= LEAST_PIXELS and relief_m(frame.depth, mask) > LEAST_RELIEF_M:
                yield "plant", mask.sum() / (patches == patch).sum(), mask


def relief_m(depth, mask):
    """The masked pixels' median distance from a plane. On a plane, 1 / depth is linear in the pixel."""
    pixels = np.column_stack([*np.nonzero(mask), np.ones(mask.sum())])
    plane = np.linalg.lstsq(pixels, 1 / depth[mask], rcond=None)[0]
    return np.median(abs(1 / (pixels @ plane) - depth[mask]))


def make():
    return PlantDetector()
