"""World2Mind: a map from geometry, and the tools by which a model consults it.

Each stage imports only earlier ones: perception, reconstruction, recognition, the pipeline that runs those
three, tree and reasoning.
"""
