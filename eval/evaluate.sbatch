#!/usr/bin/env bash
#SBATCH --job-name=navmind-evaluate
#SBATCH --cpus-per-task=8
#SBATCH --gpus=1
#SBATCH --mem=64G
#SBATCH --time=12:00:00
#
#   sbatch eval/evaluate.sbatch DATA SPLIT OUT [options of 'navmind predict']
# Submit from the environment that has PyTorch. For a dataset made in Habitat, set SCORER to the
# navmind command of the environment that has Habitat. Submitting again resumes.
set -euo pipefail
data=$1 split=$2 out=$3
shift 3
navmind predict --data "$data" --split "$split" --out "$out/predictions.jsonl" "$@"
"${SCORER:-navmind}" evaluate --data "$data" --split "$split" --predictions "$out/predictions.jsonl" --out "$out"
