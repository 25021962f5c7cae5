#!/usr/bin/env bash
#SBATCH --job-name=navmind-predict
#SBATCH --array=0-7
#SBATCH --cpus-per-task=4
#SBATCH --gpus=1
#SBATCH --mem=64G
#SBATCH --time=02:00:00
#SBATCH --requeue
#
#   sbatch eval/predict.sbatch DATA SPLIT OUT [options of 'navmind predict']
# One shard and one GPU for each task. The array may be any unbroken range; submit the same one again to resume.
# Each shard has a file of its own, since locks do not reach across the nodes of every shared file system.
set -euo pipefail
data=$1 split=$2 out=$3
shift 3
index=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN)) count=$SLURM_ARRAY_TASK_COUNT
# Submitted alone, a task would count as shard 0 of 1 and ask the whole split again.
for file in "$out"/predictions-*-of-*.jsonl; do
  if [ -e "$file" ] && [[ $file != *-of-$count.jsonl ]]; then
    echo "$file is from an array of another size. Submit the whole array again." >&2
    exit 2
  fi
done
exec navmind predict --data "$data" --split "$split" --shard "$index/$count" \
    --out "$out/predictions-$index-of-$count.jsonl" "$@"
