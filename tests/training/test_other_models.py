"""Models other than Qwen3-VL, as small random networks of their real classes."""

import pytest

pytest.importorskip("transformers", reason="needs the train extra")

import torch
import transformers
from transformers import AutoModelForImageTextToText, AutoProcessor, AutoTokenizer

from navmind.core.errors import InputError
from navmind.formats.text_forms import map_text, plan_text
from navmind.models.conversation import Conversation
from navmind.models.decoding import CachedDecoder, PlainDecoder, prefill
from navmind.models.loading import load
from navmind.models.prompts import training_prompt
from navmind.training.cogrs import decisions
from navmind.training.job import train
from navmind.training.loss import summed_losses
from tests.support.runs import config, logged, weights

pytestmark = pytest.mark.slow

# Like SmolVLM's own, it ends a role's name with a space.
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
    "{{ part.text if part.type == 'text' else image_token }}{% endfor %}<|im_end|>\n{% endfor %}"
)
TEXT = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "initializer_range": 0.3}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 16, "pad_token_id": 0}
VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
VISION |= {"image_size": 32, "patch_size": 8}


def smolvlm(tokenizer):
    marks = {"image_token": "<image>", "fake_image_token": "<fake_token_around_image>"}
    tokenizer.add_special_tokens({"extra_special_tokens": [*marks.values(), "<global-img>"]})
    processor = transformers.Idefics3Processor(
        transformers.Idefics3ImageProcessor(max_image_size={"longest_edge": 32}),
        tokenizer,
        image_seq_len=4,
        chat_template=TEMPLATE.replace("image_token", "'<image>'"),
    )
    return processor, transformers.SmolVLMConfig(
        text_config={"model_type": "llama", "vocab_size": len(tokenizer), **TEXT},
        vision_config=VISION,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=0,
    )


def sliding_window(tokenizer):
    tokenizer.add_special_tokens({"extra_special_tokens": ["<image>"]})
    processor = transformers.LlavaProcessor(
        transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32),
        tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=TEMPLATE.replace("image_token", "'<image>'"),
    )
    return processor, transformers.LlavaConfig(
        text_config={"model_type": "mistral", "vocab_size": len(tokenizer), "sliding_window": 24, **TEXT},
        vision_config=VISION,
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
        vision_feature_layer=-1,
    )


@pytest.fixture(scope="module")
def models(foreign, tmp_path_factory):
    folders = {}
    for build in (smolvlm, sliding_window):
        processor, shape = build(AutoTokenizer.from_pretrained(foreign))
        folder = folders[build] = tmp_path_factory.mktemp(build.__name__)
        torch.manual_seed(0)
        AutoModelForImageTextToText.from_config(shape).save_pretrained(folder)
        processor.save_pretrained(folder)
    return folders


def loaded(folder):
    network, processor = load(str(folder), None, torch.float32)
    return network, Conversation(processor, training_prompt("compact", 3, 64))


def test_the_pieces_join_to_what_the_processor_gives_for_the_whole_chat(models, few, pack_of):
    episode, processor = few.episodes("train")[0], AutoProcessor.from_pretrained(models[smolvlm])
    talk = loaded(models[smolvlm])[1]
    pack = pack_of(talk, [episode])
    turns = [map_text(few.tour(episode.tour_id).map(), "compact"), episode.query]
    plan = plan_text(episode.plan, "compact")
    rest = f" {turns[0]}<|im_end|>\nuser: {turns[1]}<|im_end|>\nassistant: {plan}<|im_end|>"
    assert pack.map + pack.questions[0] + pack.plans[0] == processor.tokenizer.encode(rest)
    assert (
        talk.spell(pack.tour.ids).endswith("assistant:") and talk.spell(pack.tour.ids).count("<image>") == 12
    )
    assert talk.decode(pack.plans[0]) == plan
    chosen = "".join(talk.decode([pack.plans[0][i]]) for one in decisions(talk, episode) for i in one)
    assert chosen.strip() == "".join(f"{'-' if s.lm is None else s.lm}{s.rel}" for s in episode.plan.steps)


def test_a_pack_has_the_loss_and_the_gradients_of_plain_samples(models, few, pack_of):
    (network, talk), episodes = loaded(models[smolvlm]), few.episodes("train")[:3]
    reference = AutoModelForImageTextToText.from_pretrained(models[smolvlm], attn_implementation="eager")
    packed = summed_losses(network, pack_of(talk, episodes), learn_map=True)
    plain = sum(summed_losses(reference, pack_of(talk, [episode]), learn_map=True) for episode in episodes)
    torch.testing.assert_close(packed, plain, rtol=1e-5, atol=0)
    ours, theirs = (
        torch.cat([g.flatten() for g in torch.autograd.grad(loss.sum(), list(model.parameters()))])
        for loss, model in ((packed, network), (plain, reference))
    )
    assert (ours - theirs).norm() <= 1e-5 * theirs.norm()


@pytest.mark.parametrize(("build", "kind"), [(smolvlm, CachedDecoder), (sliding_window, PlainDecoder)])
def test_answers_are_those_of_plain_generation(models, few, pack_of, build, kind):
    network, talk = loaded(models[build])
    reference = AutoModelForImageTextToText.from_pretrained(models[build])
    pack, stop = pack_of(talk, few.episodes("train")[:3]), {talk.end_of_turn}

    def generate(text):
        inputs = pack.tour.followed_by(text, "cpu")
        whole = reference.generate(**inputs, max_new_tokens=8, do_sample=False, eos_token_id=talk.end_of_turn)
        return [token for token in whole[0, inputs["input_ids"].shape[1] :].tolist() if token not in stop]

    prefix = prefill(network, pack.tour)
    assert isinstance(prefix, kind)
    assert prefix.complete(stop, 8) == generate([])
    prefix.append(pack.map)
    expected = [generate(pack.map + question) for question in pack.questions]
    assert prefix.answer(pack.questions, stop, 8) == expected and len(set(map(tuple, expected))) > 1


@pytest.mark.parametrize(("build", "questions"), [(smolvlm, 3), (sliding_window, 1)])
def test_lora_trains_the_language_model_alone_on_cached_features(models, few, tmp_path, build, questions):
    settings = {
        "model": str(models[build]),
        "lora_rank": 2,
        "questions_per_pack": questions,
        "frame_width": 64,
    }
    train(config(few, tmp_path / "cached", packs_per_step=2, **settings))
    train(config(few, tmp_path / "frames", packs_per_step=2, cache_vision=False, **settings))
    adapter = weights(tmp_path / "cached")
    assert len(adapter) == 2 * 7 * 2 and all(weight.any() for weight in adapter.values())
    assert not any("vision" in name for name in adapter)
    assert logged(tmp_path / "cached") == [pytest.approx(x, rel=1e-6) for x in logged(tmp_path / "frames")]


def test_packs_are_refused_where_no_mask_keeps_questions_apart(models, few, tmp_path):
    with pytest.raises(InputError, match="--questions-per-pack 1"):
        train(config(few, tmp_path, model=str(models[sliding_window])))
