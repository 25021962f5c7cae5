# A small Qwen3-VL from random weights, for a few houses with many questions. See docs/results.md.
model: tiny
steps: 1800
learning_rate: 4.0e-3
questions_per_pack: 24
checkpoint_steps: 300
validation_steps: 300
