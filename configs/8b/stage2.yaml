# Stage 2 continues stage 1, with its prompt and frames, on the episodes that CogRS keeps.
steps: 100  # about three passes over 3,000
checkpoint_steps: 25
learning_rate: 5.0e-6
engine: zero3
questions_per_pack: 16
packs_per_step: 8
augment: true
max_tokens: 40000
