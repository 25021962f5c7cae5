#!/usr/bin/env bash
#SBATCH --job-name=navmind-generate
#SBATCH --array=0-15
#SBATCH --cpus-per-task=8
#SBATCH --gpus=1
#SBATCH --mem=32G
#SBATCH --time=08:00:00
#
# Submit from the environment that has Habitat. Arguments go to 'navmind generate':
#   sbatch data_gen/generate.sbatch --config configs/video2mental.yaml --scenes HM3D --unseen-scenes MP3D --out DATA
# The array may be any unbroken range. Submitting again resumes.
set -euo pipefail
exec navmind generate --shard "$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN))/$SLURM_ARRAY_TASK_COUNT" "$@"
