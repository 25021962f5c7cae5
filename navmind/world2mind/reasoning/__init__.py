"""How a model consults the maps: exact measures, tools, and the three-stage loop (paper §2.3)."""
