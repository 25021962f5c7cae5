# navmind train --config configs/stage2.yaml --data DATA --model runs/stage1 --subset runs/subset.json --out runs/stage2
# The frames, the text form and the LoRA rank are those of the run that is continued.
learning_rate: 5.0e-5
epochs: 3
questions_per_pack: 16
packs_per_step: 8
lambda_map: 1.0
lambda_think: 1.0
