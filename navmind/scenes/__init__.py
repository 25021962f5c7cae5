"""Procedural houses, and scene files in the HM3D and MP3D layouts."""
