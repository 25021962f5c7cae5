#!/bin/bash
#SBATCH --job-name=navmind-pipeline
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=32
#SBATCH --mem=0
#SBATCH --time=24:00:00
#SBATCH --requeue
#
# Stage 1, CogRS and stage 2. From the checkout, with the environment active:
#   sbatch train/pipeline.sbatch --stage1 configs/8b/stage1.yaml --stage2 configs/8b/stage2.yaml \
#       --quantiles 0.76 0.9 --data DATA --out runs/8b
# A job that is requeued or submitted again resumes where it stopped.
set -euo pipefail

hosts=($(scontrol show hostnames "$SLURM_JOB_NODELIST"))
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit navmind pipeline \
    --nodes="$SLURM_JOB_NUM_NODES" --processes="$SLURM_GPUS_ON_NODE" \
    --rendezvous="${hosts[0]}:$((20000 + SLURM_JOB_ID % 3000 * 3))" "$@"
