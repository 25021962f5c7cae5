"""How a model consults the maps: exact tools and the three-stage loop (paper §2.3)."""
