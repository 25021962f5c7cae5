"""The same policy with and without a planner: the paper's Figure 4 (C–E)."""
