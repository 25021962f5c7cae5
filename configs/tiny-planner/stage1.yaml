# A small Qwen3-VL trained from scratch, which plans on given maps. See docs/training.md.
model: tiny-planner
augment: true
steps: 2400
learning_rate: 3.0e-3
questions_per_pack: 16
packs_per_step: 2
checkpoint_steps: 300
validation_tours: 64
