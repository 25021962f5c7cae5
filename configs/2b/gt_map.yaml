# Stage 1 with the true map given, so that only the plan is learnt. Predict with --gt-map.
model: Qwen/Qwen3-VL-2B-Instruct
gt_map: true
steps: 1000
learning_rate: 1.0e-5
engine: zero2
lora_rank: 0
questions_per_pack: 16
packs_per_step: 8
augment: true
frames: 64
frame_width: 640
frame_layout: images
text_form: compact
max_tokens: 40000  # 21,000 for the frames, and up to 12,000 for an HM3D floor's map
