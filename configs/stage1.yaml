# navmind train --config configs/stage1.yaml --data DATA --out runs/stage1
# The paper gives no hyperparameters. These are a starting point, and have not been run on Qwen's weights.
model: Qwen/Qwen3-VL-8B-Instruct
lora_rank: 64
learning_rate: 1.0e-4
epochs: 3
questions_per_pack: 16
packs_per_step: 8
lambda_map: 1.0
lambda_think: 1.0
frames: 64
frame_width: 640
text_form: compact
