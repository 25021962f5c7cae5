#!/bin/bash
#SBATCH --job-name=navmind-train
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=32
#SBATCH --mem=0
#SBATCH --time=24:00:00
#SBATCH --requeue
#
# One run of 'navmind train'. From the checkout, with the environment active:
#   sbatch train/train.sbatch --config configs/8b/gt_map.yaml --data DATA --out runs/gt_map
# or, with 'rl' first, of 'navmind rl':
#   sbatch train/train.sbatch rl --config configs/8b/rl.yaml --data DATA --model runs/stage2 --out runs/rl
# A job that is requeued or submitted again resumes from its last checkpoint.
set -euo pipefail

program=(train/train.py)
if [ "${1:-}" = rl ]; then program=(-m navmind); fi
hosts=($(scontrol show hostnames "$SLURM_JOB_NODELIST"))
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" torchrun \
    --nnodes="$SLURM_JOB_NUM_NODES" --nproc-per-node="$SLURM_GPUS_ON_NODE" \
    --rdzv-backend=c10d --rdzv-id="$SLURM_JOB_ID" --rdzv-endpoint="${hosts[0]}:$((20000 + SLURM_JOB_ID % 3000 * 3))" \
    "${program[@]}" "$@"
