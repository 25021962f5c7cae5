# For 'navmind rl', after stage 2. A starting point, which has not been run on Qwen's weights.
steps: 200
checkpoint_steps: 25
learning_rate: 1.0e-6
engine: zero3
questions_per_pack: 8
rollouts: 8
packs_per_step: 8
augment: true
max_tokens: 40000
