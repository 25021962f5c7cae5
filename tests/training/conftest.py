"""Imports of torch stay inside the fixtures, so that this folder is collected without the train extra."""

import os
import shutil

import pytest

from navmind.core.files import write_json, write_jsonl
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.text_forms import map_text, plan_text
from navmind.training.config import TrainConfig

os.environ["HF_HUB_OFFLINE"] = "1"  # read once, when the hub's client is imported


@pytest.fixture(scope="session")
def few(dataset, tmp_path_factory):
    """Two tours with short maps, and three and two episodes, so that packs are uneven and quick."""
    few = Dataset(tmp_path_factory.mktemp("few"))
    shutil.copy(dataset.root / "manifest.json", few.root)
    episodes = []
    for count, (tour_id, members) in zip((3, 2), by_tour(dataset.episodes("train")).items()):
        folder = shutil.copytree(dataset.tour(tour_id).folder, few.tour(tour_id).folder)
        whole = few.tour(tour_id).map()
        write_json(folder / "map.json", whole.model_copy(update={key: part[:count] for key, part in whole}))
        episodes += members[:count]
    write_jsonl(few.split_path("train"), episodes)
    write_jsonl(few.split_path("val"), [])
    assert len(episodes) == 5
    return few


@pytest.fixture(scope="session")
def corpus(few):
    texts = []
    for form in ("compact", "json"):
        for episode in few.episodes("train"):
            texts += [episode.query, plan_text(episode.plan, form)]
            texts.append(map_text(few.tour(episode.tour_id).map(), form))
    return texts


@pytest.fixture(scope="session")
def foreign(corpus, tmp_path_factory):
    """Stands where Qwen's checkpoint does: not a run, with Qwen's tokenizer class and grouped keys.

    Its weights are large, so that its output hangs on every token and position that it is given.
    """
    import torch
    from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor, Qwen2Tokenizer

    from navmind.models.tiny import build_tiny

    tiny, folder = tmp_path_factory.mktemp("tiny"), tmp_path_factory.mktemp("foreign")
    build_tiny(tiny, corpus, seed=0)
    processor, config = AutoProcessor.from_pretrained(tiny), AutoConfig.from_pretrained(tiny)
    controls = [token.content for token in processor.tokenizer.added_tokens_decoder.values()]
    processor.tokenizer = tokenizer = Qwen2Tokenizer().train_new_from_iterator(
        corpus, 1000, new_special_tokens=controls[1:], show_progress=False
    )
    assert tokenizer.convert_tokens_to_ids(controls) == list(range(len(controls)))
    text = config.text_config
    text.vocab_size, text.num_key_value_heads, text.initializer_range = len(tokenizer), 1, 0.15
    torch.manual_seed(0)
    AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def pack_of(few):
    """Packs straight from the dataset's files, with no cache."""
    from navmind.training.packing import make_pack

    def pack_of(talk, episodes):
        tour = few.tour(episodes[0].tour_id)
        return make_pack(talk, talk.tour(tour.video, tour.poses()), tour.map(), episodes)

    return pack_of


@pytest.fixture(scope="session")
def memorised(few, tmp_path_factory):
    """A tiny run that knows `few` by heart."""
    from navmind.training.job import train

    out = tmp_path_factory.mktemp("memorised")
    train(TrainConfig(data=few.root, out=out, model="tiny", steps=120, frames=2))
    return out


@pytest.fixture(scope="session")
def routes(unfilmed, tmp_path_factory):
    """Six episodes of two unfilmed houses, which serve for validation too."""
    routes = Dataset(shutil.copytree(unfilmed.root, tmp_path_factory.mktemp("routes") / "data"))
    episodes = [e for members in by_tour(unfilmed.episodes("train")).values() for e in members[:3]]
    for split in ("train", "val"):
        write_jsonl(routes.split_path(split), episodes)
    return routes


@pytest.fixture(scope="session")
def planner(routes, tmp_path_factory):
    """A tiny run that has learnt `routes`, though not so well that its samples always succeed."""
    from navmind.training.job import train

    out, shape = (
        tmp_path_factory.mktemp("planner"),
        {"steps": 36, "packs_per_step": 2, "validation_steps": 36},
    )
    train(TrainConfig(data=routes.root, out=out, model="tiny", text_form="short", **shape))
    return out
