# navmind train --config configs/gt_map.yaml --data DATA --out runs/gt_map
# Stage 1 with the true map given, so that only the plan is learnt. Predict with --gt-map.
model: Qwen/Qwen3-VL-8B-Instruct
gt_map: true
lora_rank: 64
learning_rate: 1.0e-4
epochs: 3
questions_per_pack: 16
packs_per_step: 8
frames: 64
frame_width: 640
text_form: compact
