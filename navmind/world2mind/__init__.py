"""World2Mind: a map from geometry, with no training, and the tools by which a model consults it."""
