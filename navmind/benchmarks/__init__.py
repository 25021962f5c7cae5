"""Tests of single spatial skills: TransformEval, Largest Circle, VSI-Bench and MindCube."""
