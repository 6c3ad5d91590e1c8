import numpy as np
import pytest

from semface_core.errors import MissingModelError
from semface_core.vision import appearance, manifest, packs
from semface_core.vision.analysis import analyse_photos, embed_photos
from semface_core.vision.embedder import embedder_for
from tests import support


def test_siglip_equals_the_published_implementation():
    import safetensors
    import torch
    from transformers import SiglipVisionConfig, SiglipVisionModel

    from semface_core.vision.siglip import ImageTower

    path, prefix = manifest.SIGLIP.verified_path(), "vision_model."
    with safetensors.safe_open(path, "pt") as file:
        weights = {name: file.get_tensor(name) for name in list(file.keys()) if name.startswith(prefix)}
    published = SiglipVisionModel.from_pretrained(
        None, config=SiglipVisionConfig(), state_dict=weights
    ).eval()
    images = torch.from_numpy(appearance.head_of(support.faces()[0].image)[None])
    with torch.no_grad():
        expected = published(images.permute(0, 3, 1, 2) / 127.5 - 1).pooler_output
    assert (ImageTower(path)(images)[0] - expected).abs().max() < 1e-3


@pytest.fixture
def own_network(tmp_path, monkeypatch):
    """Saves small ArcFace-style networks beside the base models. Each gives 4 x 4 block means per colour."""
    from onnx import TensorProto, helper, save

    for file in packs.files_of("base"):
        (tmp_path / file.name).symlink_to(file.path)
    (tmp_path / "arcface").mkdir()
    monkeypatch.setenv("SEMFACE_MODELS", str(tmp_path))

    def export(batch, side=112):
        nodes = [
            helper.make_node("AveragePool", ["image"], ["blocks"], kernel_shape=[28, 28], strides=[28, 28]),
            helper.make_node("Flatten", ["blocks"], ["vector"]),
        ]
        source = helper.make_tensor_value_info("image", TensorProto.FLOAT, [batch, 3, side, side])
        result = helper.make_tensor_value_info("vector", TensorProto.FLOAT, [batch, 48])
        graph = helper.make_graph(nodes, "blocks", [source], [result])
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        save(model, tmp_path / "arcface" / "mine.onnx")

    return export


@pytest.mark.parametrize("batch", [1, "any"])
def test_an_arcface_network_gets_rgb_from_minus_one_to_one(own_network, batch):
    own_network(batch)
    red = np.full((3, 112, 112, 3), (255, 0, 0), np.uint8)
    assert embedder_for("arcface").embed(red) == pytest.approx(np.tile(np.repeat([1, -1, -1], 16), (3, 1)))


def test_a_pack_changes_the_identity_vector_and_no_feature(own_network):
    own_network("any")
    photo = support.photo(0)
    (base,), (own,) = analyse_photos([photo]), analyse_photos([photo], "arcface")
    assert (len(base.identity), len(own.identity)) == (128, 48)
    assert all(np.array_equal(base.features[name], own.features[name]) for name in base.features)
    assert next(embed_photos([photo], "arcface")) == pytest.approx(own.identity, abs=1e-5)


def test_another_file_is_another_model(own_network):
    own_network(1)
    before = packs.identity_model_id("arcface")
    own_network("any")
    assert embedder_for("arcface").model_id == packs.identity_model_id("arcface") != before


def test_a_network_for_another_image_size_is_refused(own_network):
    own_network(1, side=128)
    with pytest.raises(MissingModelError, match="3 x 112 x 112"):
        embedder_for("arcface").embed(np.zeros((1, 112, 112, 3), np.uint8))


def test_a_missing_pack_names_the_command_and_nothing_falls_back(own_network):
    with pytest.raises(MissingModelError, match="semface pull_models sface"):
        list(analyse_photos([support.photo(0)], "sface"))
