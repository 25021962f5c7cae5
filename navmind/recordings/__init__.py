"""Recordings as devices and datasets store them: readers, depth frames, levelling and checks."""
