"""Everything that answers a navigation question: the VLM, World2Mind and the baselines."""
