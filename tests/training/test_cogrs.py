from itertools import chain

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from navmind.core.errors import InputError
from navmind.core.files import read_json
from navmind.models.conversation import Conversation
from navmind.models.loading import load_for_inference
from navmind.models.prompts import training_prompt
from navmind.models.run import read_run
from navmind.training import cogrs
from navmind.training.cogrs import decisions, select
from navmind.training.config import CogrsConfig, TrainConfig
from navmind.training.job import train
from navmind.training.loss import token_nll
from navmind.training.subset import Subset, training_episodes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def learner(few, tmp_path_factory):
    out = tmp_path_factory.mktemp("learner")
    train(TrainConfig(data=few.root, out=out, model="tiny", steps=12, frames=2))
    return out


def scored(few, run, out, **band):
    select(CogrsConfig(data=few.root, model=str(run), out=out, **band))
    return read_json(out, Subset)


def test_the_score_is_the_perplexity_of_the_decision_tokens(few, learner, tmp_path, pack_of):
    subset = scored(few, learner, tmp_path / "subset.json")
    network = AutoModelForImageTextToText.from_pretrained(learner)
    talk = Conversation(AutoProcessor.from_pretrained(learner), read_run(learner).prompt)
    for episode, score in zip(few.episodes("train"), subset.episodes, strict=True):
        pack = pack_of(talk, [episode])
        ids = torch.tensor([pack.tour.ids + pack.map + pack.questions[0] + pack.plans[0]])
        chosen = torch.tensor([*chain(*decisions(talk, episode))]) - len(pack.plans[0])
        labels = torch.full_like(ids, -100)
        labels[0, chosen] = ids[0, chosen]
        types = 2 * (ids == network.config.video_token_id).int()
        loss = network(ids, mm_token_type_ids=types, labels=labels, **pack.tour.vision_inputs("cpu")).loss
        assert (score.episode_id, score.decision_tokens) == (episode.episode_id, 2 * len(episode.plan.steps))
        assert score.perplexity == pytest.approx(loss.exp().item(), rel=1e-4)


def test_a_decision_counts_once_however_many_tokens_spell_it(few, foreign, pack_of):
    network, processor = load_for_inference(str(foreign), None)
    talk, episode = Conversation(processor, training_prompt("compact", 2, 64)), few.episodes("train")[0]
    steps = [step.model_copy(update={"lm": 1, "rel": 180}) for step in episode.plan.steps]
    episode = episode.model_copy(update={"plan": episode.plan.model_copy(update={"steps": steps})})
    choices = decisions(talk, episode)
    assert list(map(len, choices)) == [1, 3] * len(steps)
    _, nll = token_nll(network, pack_of(talk, [episode]), [], [[*chain(*choices)]])
    each = torch.stack([part.sum() for part in nll.split(list(map(len, choices)))])
    (score,) = cogrs.score_tour(network, talk, few.tour(episode.tour_id), [[episode]])
    assert score.perplexity == pytest.approx(each.mean().exp().item(), rel=1e-3)


def test_a_file_of_means_over_tokens_is_kept_and_named(few, learner, tmp_path, caplog):
    subset = scored(few, learner, path := tmp_path / "subset.json")
    path.write_text(subset.model_dump_json(exclude={"per"}))
    again = scored(few, learner, path)
    assert (subset.per, again.per, again.episodes) == ("decision", "token", subset.episodes)
    assert "Delete it to score afresh" in caplog.text


def test_the_band_drops_the_easiest_and_the_hardest(few, learner, tmp_path):
    out = tmp_path / "new" / "subset.json"
    ranked = sorted(scored(few, learner, out, quantiles=(0.2, 0.8)).episodes, key=lambda s: s.perplexity)
    assert [score.kept for score in ranked] == [False, True, True, True, False]
    with Image.open(out.with_suffix(".png")) as picture:
        assert picture.format == "PNG"

    scored(few, learner, out, bounds=(ranked[2].perplexity, ranked[3].perplexity))
    assert {episode.episode_id for episode in training_episodes(few, out)} == {
        s.episode_id for s in ranked[2:4]
    }


def test_an_empty_band_says_where_the_scores_lie(few, learner, tmp_path):
    with pytest.raises(InputError, match=r"no episode has a perplexity from 1 to 1\.001; they run from"):
        scored(few, learner, tmp_path / "subset.json", bounds=(1, 1.001))
    assert (tmp_path / "subset.png").is_file()


def test_only_a_run_can_score(few, foreign, tmp_path):
    with pytest.raises(InputError, match="is not a run"):
        scored(few, foreign, tmp_path / "subset.json")


def test_scoring_resumes_and_a_new_band_needs_no_new_scores(few, learner, memorised, tmp_path, monkeypatch):
    unbroken = scored(few, learner, tmp_path / "unbroken.json")
    tours, real = [], cogrs.score_tour

    def spy(network, talk, tour, groups):
        tours.append(tour.id)
        if len(tours) == 2:
            raise KeyboardInterrupt
        return real(network, talk, tour, groups)

    monkeypatch.setattr(cogrs, "score_tour", spy)
    with pytest.raises(KeyboardInterrupt):
        scored(few, learner, tmp_path / "subset.json")
    assert scored(few, learner, tmp_path / "subset.json") == unbroken
    assert all(s.kept for s in scored(few, learner, tmp_path / "subset.json", quantiles=(0, 1)).episodes)
    assert len(tours) == 3 and not list(tmp_path.glob("*.scores-*"))
    assert scored(few, memorised, tmp_path / "subset.json").bounds < unbroken.bounds


def test_another_file_is_not_overwritten(few, learner, tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    with pytest.raises(InputError, match=r"notes\.json"):
        scored(few, learner, tmp_path / "notes.json")
    assert (tmp_path / "notes.json").read_text() == "{}"
