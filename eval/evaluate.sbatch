#!/usr/bin/env bash
#SBATCH --job-name=navmind-evaluate
#SBATCH --cpus-per-task=8
#SBATCH --gpus=1
#SBATCH --mem=64G
#SBATCH --time=08:00:00
#
#   sbatch eval/evaluate.sbatch DATA SPLIT OUT [options of 'navmind predict']
# Submit from the environment that has PyTorch. For a dataset made in Habitat, set SCORER to the
# navmind command of the environment that has Habitat. TOURS=N takes so many tours, for a trial,
# and LIMIT=N so many episodes.
# Submitting again resumes.
set -euo pipefail
task=(--data "$1" --split "$2" ${LIMIT:+--limit "$LIMIT"} ${TOURS:+--limit-tours "$TOURS"}) out=$3
shift 3
navmind predict "${task[@]}" --out "$out/predictions.jsonl" "$@"
"${SCORER:-navmind}" evaluate "${task[@]}" --predictions "$out/predictions.jsonl" --out "$out"
