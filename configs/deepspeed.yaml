# navmind train --engine zero3 --deepspeed-config configs/deepspeed.yaml ...
# Any of DeepSpeed's own settings, except the stage, batch sizes, precision, clipping, optimiser and schedule.
zero_optimization:
  # "auto" scales a bucket to the model's width.
  reduce_bucket_size: auto
  stage3_prefetch_bucket_size: auto
  stage3_param_persistence_threshold: auto
