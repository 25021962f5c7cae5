"""A perception model of your own: a detector that takes each patch of leaf green for a plant.

navmind tree --recording TOUR --masks-from examples.own_perception:make --out tree
"""

import cv2
import numpy as np

LEAF_GREEN = (40, 90, 30), (75, 255, 255)  # OpenCV's hue, saturation and value: the least and the most
LEAST_AREA_M2 = 0.01


class PlantDetector:
    def categories(self, wanted):
        """The names that `detect` may return. `wanted` is --categories, which may be empty."""
        return ["plant"]

    def detect(self, rgb, frame, categories):
        """For each object, its category, a score and a boolean mask. `frame` has the depth and the pose."""
        small = cv2.resize(rgb, frame.depth.shape[::-1], interpolation=cv2.INTER_AREA)
        green = cv2.inRange(cv2.cvtColor(small, cv2.COLOR_RGB2HSV), *LEAF_GREEN)
        count, patches = cv2.connectedComponents(cv2.dilate(green, np.ones((5, 5))))
        pixel_areas_m2 = (frame.depth / frame.intrinsics[0, 0]) ** 2
        for patch in range(1, count):
            mask = (patches == patch) & (green > 0)
            if pixel_areas_m2[mask].sum() > LEAST_AREA_M2:
                yield "plant", mask.sum() / (patches == patch).sum(), mask


def make():
    return PlantDetector()
