"""Step-by-step policies with NaVid's interface. See docs/api.md."""
