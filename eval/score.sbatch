#!/usr/bin/env bash
#SBATCH --job-name=navmind-score
#SBATCH --cpus-per-task=4
#SBATCH --mem=16G
#SBATCH --time=01:00:00
#
#   sbatch --dependency=afterok:JOB eval/score.sbatch DATA SPLIT OUT [options of 'navmind evaluate']
# Scores the shards that predict.sbatch left in OUT. For a dataset made in Habitat, set SCORER to the
# navmind command of the environment that has Habitat.
set -euo pipefail
data=$1 split=$2 out=$3
shift 3
exec "${SCORER:-navmind}" evaluate --data "$data" --split "$split" \
    --predictions "$out"/predictions-*-of-*.jsonl --out "$out" "$@"
