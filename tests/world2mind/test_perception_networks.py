"""The adapters, on small random networks of the real classes. This shows the wiring, and not quality."""

import string

import numpy as np
import pytest

from navmind.core.errors import InputError
from navmind.recordings.recording import Recording
from navmind.recordings.rgbd import DepthCamera
from navmind.world2mind.perception.config import PerceptionConfig
from navmind.world2mind.perception.sources import Perception

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def recording(dataset):
    return dataset.tour(dataset.episodes("test_unseen")[0].tour_id).recording


def looked_at(perception, recording, categories=None):
    depth, masks = perception.open(recording, categories)
    return masks.categories, [masks.masks(frame) for frame in depth if frame.index in masks.frames]


@pytest.fixture(scope="module")
def detr(tmp_path_factory):
    """Whatever it is shown, it finds a couch in the left half."""
    folder = tmp_path_factory.mktemp("detr")
    backbone = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[4] * 4, depths=[1] * 4, out_indices=[4]
    )
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in [("layers", 1), ("ffn_dim", 8)]
    }
    names = dict(enumerate(["oven", "couch", "giraffe"]))
    network = transformers.DetrForObjectDetection(
        transformers.DetrConfig(backbone_config=backbone, d_model=32, num_queries=2, id2label=names, **sizes)
    )
    box = network.bbox_predictor.layers[-1]
    network.class_labels_classifier.bias.data[1] = 20
    box.weight.data[:], box.bias.data[:] = 0, torch.tensor([0.25, 0.5, 0.5, 0.99]).logit()
    network.save_pretrained(folder)
    transformers.DetrImageProcessor().save_pretrained(folder)
    return str(folder)


def test_detr_gives_our_names_inside_its_boxes(detr, recording):
    perception = Perception(PerceptionConfig(masks_from="detr", mask_model=detr, neural_frames=2))
    categories, masks = looked_at(perception, recording)
    assert categories == ["sofa", "stove"] and len(masks) == 2
    for mask in masks:
        half = mask.shape[1] // 2
        assert mask[:, :half].max() == 1 and not mask[:, half:].any()

    categories, masks = looked_at(perception, recording, ["piano", "oven"])
    assert categories == ["oven"] and not np.any(masks)
    with pytest.raises(InputError, match="knows none of piano"):
        perception.open(recording, ["piano"])


def test_weights_that_are_absent_or_of_another_kind(detr, recording, tmp_path):
    with pytest.raises(InputError, match="cannot load it"):
        Perception(PerceptionConfig(masks_from="detr", mask_model=str(tmp_path))).open(recording)
    with pytest.raises(InputError, match="is a 'detr' model"):
        Perception(PerceptionConfig(masks_from="sam3", mask_model=detr)).open(recording)


@pytest.fixture(scope="module")
def sam3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sam3")
    tokens = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    vocabulary = {token: id for id, token in enumerate([*tokens, "<|startoftext|>", "<|endoftext|>"])}
    small = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 32}
    vit = {"num_hidden_layers": 1, "image_size": 112, "window_size": 4, "global_attn_indexes": [0]}
    text = {"num_hidden_layers": 1, "vocab_size": 54, "max_position_embeddings": 32, "projection_dim": 32}
    torch.manual_seed(0)
    config = transformers.Sam3Config(
        vision_config={"backbone_config": transformers.Sam3ViTConfig(**small, **vit), "fpn_hidden_size": 32},
        text_config=small | text | {"bos_token_id": 52, "eos_token_id": 53},
        geometry_encoder_config=small | {"num_layers": 1},
        detr_encoder_config=small | {"num_layers": 1},
        detr_decoder_config=small | {"num_layers": 1, "num_queries": 3},
        mask_decoder_config={"hidden_size": 32, "num_attention_heads": 2},
    )
    transformers.Sam3Model(config).save_pretrained(folder)
    pictures = transformers.Sam3ImageProcessor(size={"height": 112, "width": 112})
    transformers.Sam3Processor(pictures, transformers.CLIPTokenizer(vocabulary, [])).save_pretrained(folder)
    return str(folder)


def test_sam3_encodes_each_frame_and_each_word_once(sam3, recording, monkeypatch):
    calls = []
    for name in "get_text_features", "get_vision_features":
        real = getattr(transformers.Sam3Model, name)
        monkeypatch.setattr(
            transformers.Sam3Model,
            name,
            lambda *a, name=name, real=real, **k: calls.append(name) or real(*a, **k),
        )
    perception = Perception(
        PerceptionConfig(masks_from="sam3", mask_model=sam3, neural_frames=3, mask_threshold=0)
    )
    categories, masks = looked_at(perception, recording, ["couch", "harp", "sofas"])
    assert categories == ["sofa", "harp"] and np.any(masks) and np.max(masks) <= 2
    assert (calls.count("get_text_features"), calls.count("get_vision_features")) == (2, 3)
    with pytest.raises(InputError, match="too long for SAM 3"):
        looked_at(perception, recording, ["very " * 20 + "old harp"])


def test_sam3_finds_what_its_plain_forward_pass_does(sam3, recording):
    depth, masks = Perception(PerceptionConfig(masks_from="sam3", mask_model=sam3, mask_threshold=0)).open(
        recording
    )
    frame = next(iter(depth))
    found = masks.detector.detect(frame.rgb(), frame, ["sofa", "harp"])[3:]

    processor = transformers.Sam3Processor.from_pretrained(sam3)
    with torch.no_grad():
        outputs = transformers.Sam3Model.from_pretrained(sam3)(
            **processor(frame.rgb(), "harp", return_tensors="pt")
        )
    (plain,) = processor.post_process_instance_segmentation(outputs, 0, target_sizes=[frame.depth.shape])
    assert [one.score for one in found] == pytest.approx(plain["scores"].tolist(), abs=1e-6)
    assert np.mean(np.array([one.mask for one in found]) == plain["masks"].numpy()) > 0.999


def test_confidence_has_no_unit():
    from navmind.world2mind.perception.depth_anything import unit_confidence

    excess = np.array([0, 0.1, 1, 5, np.inf])
    for scale in 0.01, 100:
        assert unit_confidence(1 + scale * excess) == pytest.approx([0, 2 / 7, 0.8, 20 / 21, 1], abs=1e-3)


@pytest.fixture(scope="module")
def depth_anything(tmp_path_factory):
    """Its smallest preset, on small pictures."""
    api = pytest.importorskip("depth_anything_3.api")
    folder = tmp_path_factory.mktemp("da3")
    torch.manual_seed(0)
    api.DepthAnything3(model_name="da3-small").save_pretrained(folder)
    real = api.DepthAnything3.inference
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api.DepthAnything3, "inference", lambda *a, **k: real(*a, process_res=56, **k))
        yield PerceptionConfig(
            depth_from="depth-anything-3", depth_model=str(folder), neural_frames=7, depth_chunk=4
        )


def test_depth_anything_at_given_poses(depth_anything, recording):
    depth, labels = Perception(depth_anything).open(recording)
    frames = list(depth)
    assert len(frames) == len(depth) == 7
    for frame in frames:
        assert np.array_equal(frame.camera_to_world, recording.track().camera_to_world[frame.index])
        assert labels.masks(frame).shape == frame.depth.shape == frame.confidence.shape == (42, 56)
    assert frames[0].intrinsics == pytest.approx(np.array([[28, 0, 27.5], [0, 28, 20.5], [0, 0, 1]]))


@pytest.mark.parametrize("shapes", [[(60, 80)], [(60, 80), (80, 60), (90, 90)], [(60, 80)] * 9])
def test_depth_anything_on_pictures_alone(depth_anything, detr, tmp_path, shapes):
    from PIL import Image

    paths = [tmp_path / f"{number}.jpg" for number in range(len(shapes))]
    random = np.random.default_rng(0)
    for path, shape in zip(paths, shapes):
        Image.fromarray(random.integers(0, 255, (*shape, 3), np.uint8)).save(path)
    config = depth_anything.model_copy(update={"masks_from": "detr", "mask_model": detr})
    depth, masks = Perception(config).open(Recording.of_images(paths))
    frames = list(depth)
    assert len(frames) == min(len(paths), 7)
    assert frames[0].camera_to_world[[0, 2], 3] == pytest.approx(0, abs=1e-6)
    for frame in frames:
        assert np.isfinite(frame.depth).all() and np.linalg.det(frame.camera_to_world) == pytest.approx(
            1, abs=0.01
        )
        assert masks.masks(frame).shape == frame.rgb().shape[:2]


def test_depth_anything_with_cameras_in_a_line(depth_anything, monkeypatch):
    from navmind.world2mind.perception import depth_anything as adapter

    monkeypatch.setattr(adapter, "_LEAST_SPREAD_M", 0)
    poses = np.tile(np.eye(4), (3, 1, 1))
    poses[:, 0, 3] = range(3)
    pictures = np.random.default_rng(0).integers(0, 255, (3, 60, 80, 3), np.uint8)
    camera = DepthCamera(width=80, height=60, fx=40, fy=40, cx=39.5, cy=29.5)
    assert not adapter.DepthAnything(depth_anything.depth_model).estimate(pictures, poses, camera)["metric"]
