augment: true
steps: 600
learning_rate: 5.0e-4
questions_per_pack: 16
packs_per_step: 4
validation_tours: 64
