"""TransformEval: predict the state after a transformation, or infer the transformation."""
