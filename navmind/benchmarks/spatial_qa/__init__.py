"""VSI-Bench and MindCube, on the copies that users download."""
