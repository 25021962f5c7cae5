steps: 150
learning_rate: 3.0e-4
questions_per_pack: 24
validation_steps: 75
