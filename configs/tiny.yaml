# navmind train --config configs/tiny.yaml --data DATA --out runs/tiny
# What --model tiny does by itself, as a start for experiments. 500 steps suit about a hundred episodes.
model: tiny
lora_rank: 0
learning_rate: 3.0e-3
steps: 500
questions_per_pack: 12
frame_width: 64
