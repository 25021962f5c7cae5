# Stage 1 for the paper's dataset, on eight GPUs. See train/README.md.
# The paper gives no hyperparameters. These are a starting point, and have not been run on Qwen's weights.
model: Qwen/Qwen3-VL-8B-Instruct
steps: 1000  # up to 128 episodes each: five to six passes over 21,330
learning_rate: 1.0e-5
engine: zero3
lora_rank: 0
questions_per_pack: 16
packs_per_step: 8
augment: true
lambda_map: 1.0
lambda_think: 1.0
frames: 64
frame_width: 640
frame_layout: images
text_form: compact
max_tokens: 40000  # 21,000 for the frames, and up to 12,000 for an HM3D floor's map
