"""Resumable jobs: the runner, its result log, shards, worker processes and progress bars."""
