"""What sharing a pass saves, side by side in one run.

rl: a step of GRPO at 8 rollouts of 8 questions, against sampling and scoring each rollout afresh.
maps: writing 8 tours' maps together, against one at a time.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import torch
from transformers import GenerationConfig

from navmind.core.records import SPLITS
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.text_forms import filled_in
from navmind.models.images import ShownFrames
from navmind.models.run import Run
from navmind.planners.local_model import LocalModel, write_maps
from navmind.planners.model_config import VlmConfig
from navmind.planners.model_setup import choose_model
from navmind.training.config import GrpoConfig
from navmind.training.grpo import Grpo
from navmind.training.loss import token_nll
from navmind.training.objective import Batch
from navmind.training.packing import make_pack
from navmind.training.recipe import Recipe
from navmind.training.reward import Reward

T = TypeVar("T")
COUNT, STEPS = 8, 3
LEAST_SPEED_UP = {"rl": 10, "maps": 3}


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def rl(model: LocalModel, run: Run, dataset: Dataset, split: str) -> tuple[float, float]:
    """The seconds for some steps, both ways. The optimiser's part is the same in both, and is left out."""
    network, talk, limit = model.network, model.talk, model.limits.plan_tokens
    reward, config = Reward(dataset, GrpoConfig()), GrpoConfig(rollouts=COUNT)
    grpo = Grpo(config, Recipe.model_validate(run.settings), talk, limit, reward)
    sampling = GenerationConfig(
        do_sample=True, top_k=0, max_new_tokens=limit, eos_token_id=[*talk.stop_tokens]
    )
    batches = []
    for tour_id, episodes in by_tour(dataset.episodes(split)).items():
        if len(episodes) >= COUNT and len(batches) < STEPS:
            tour, asked = dataset.tour(tour_id), episodes[:COUNT]
            shown = ShownFrames.of_tour(tour, talk.prompt)
            pack = make_pack(talk, talk.show(shown.images, shown.poses).encoded(network), tour.map(), asked)
            batches.append(Batch(len(batches), pack, asked, None, COUNT))

    def shared() -> None:
        for batch in batches:
            (update,) = grpo.prepare(lambda: nullcontext(network), [batch])
            grpo.loss(network, update)[0].backward()

    def afresh() -> None:
        for pack, episodes in ((batch.pack, batch.episodes) for batch in batches):
            for question, episode in [*zip(pack.questions, episodes)] * COUNT:
                inputs = pack.tour.followed_by(pack.map + question, network.device)
                ids = inputs["input_ids"]
                whole = network.generate(
                    **inputs, attention_mask=torch.ones_like(ids), generation_config=sampling
                )
                plan = whole[0, ids.shape[1] :].tolist()
                reward.of(filled_in(talk.decode(plan), pack.landmarks), episode)
                alone = replace(pack, questions=[question], plans=[plan])
                token_nll(network, alone, [], [range(len(plan))])[1].sum().backward()

    shared()  # so that neither pays for the floors' graphs
    return timed(shared)[1], timed(afresh)[1]


def maps(model: LocalModel, run: Run, dataset: Dataset, split: str) -> tuple[float, float]:
    tour_ids = list(by_tour(dataset.episodes(split)))[:COUNT]
    if len(tour_ids) < COUNT:
        sys.exit(f"The split has only {len(tour_ids)} tours.")
    tours = [ShownFrames.of_tour(dataset.tour(id), run.prompt) for id in tour_ids]
    together, together_s = timed(lambda: [one.map_text for one in write_maps(model, tours)])
    alone, alone_s = timed(lambda: [write_maps(model, [tour])[0].map_text for tour in tours])
    print(f"{len(set(alone))} distinct maps, of {sum(map(len, alone)):,} characters in all")
    if together != alone:
        sys.exit("The texts differ.")
    return together_s, alone_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=LEAST_SPEED_UP)
    parser.add_argument("--data", type=Path, required=True, help="The dataset's folder.")
    parser.add_argument("--model", required=True, help="A run's folder.")
    parser.add_argument("--split", choices=SPLITS, default="train")
    options = parser.parse_args()
    setup = choose_model(VlmConfig(model=options.model), 1, 1)
    if not setup.run:
        parser.error(f"{options.model} is not a run")
    measure, least = {"rl": rl, "maps": maps}[options.what], LEAST_SPEED_UP[options.what]
    ours_s, theirs_s = measure(LocalModel.load(setup), setup.run, Dataset(options.data), options.split)
    print(setup.label)
    print(f"{ours_s:.1f} against {theirs_s:.1f} s: {theirs_s / ours_s:.1f}×, of {least}× required")
    return int(theirs_s / ours_s < least)


if __name__ == "__main__":
    sys.exit(main())
