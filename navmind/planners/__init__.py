"""Everything that answers a navigation question: the VLM and the baselines."""
