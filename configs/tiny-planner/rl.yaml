# Cool samples stay near the greedy plan. With scaled rewards, the lengths of good paths drown the failures.
augment: true
steps: 600
learning_rate: 2.0e-4
questions_per_pack: 16
packs_per_step: 4
temperature: 0.6
scale_rewards: false
validation_tours: 64
