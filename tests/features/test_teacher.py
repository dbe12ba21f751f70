"""With small teachers built here: a filter bank, a 12-wide embedding, then five scores."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import edge_ssl
from edge_ssl import EdgeSSLError
from edge_ssl.features.teacher import Teacher
from edge_ssl.training.backend import tf
from tests.helpers import RATE, refusal, sound

HERTZ = np.geomspace(100, 6000, 12)
FILTERS = (np.sin(2 * np.pi * np.arange(32)[:, None] * HERTZ / RATE) / 4).astype(np.float32)
LAST = np.random.default_rng(0).normal(size=(12, 5)).astype(np.float32)


def expected(samples):
    return np.maximum(samples.reshape(-1, 32) @ FILTERS, 0).mean(axis=0)


def tflite_teacher(path, shape, int8=False):
    def scores(waveform):
        bands = tf.nn.relu(tf.reshape(waveform, (-1, 32)) @ FILTERS)
        return tf.sigmoid(tf.reduce_mean(bands, 0, keepdims=True) @ LAST)

    function = tf.function(scores, autograph=False).get_concrete_function(tf.TensorSpec(shape))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module())
    if int8:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: [[sound("siren", 0.2).reshape(shape)]]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    path.write_bytes(converter.convert())
    return path


def onnx_teacher(path, shape="[1, 3200]"):
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 17]>
        teacher (float{shape} waveform) => (float[1, 5] scores) <int64[2] frames = {{-1, 32}}> {{
            cut = Reshape(waveform, frames)  filtered = MatMul(cut, filters)  bands = Relu(filtered)
            mean = ReduceMean<axes = [0]>(bands)  logits = MatMul(mean, last)
            scores = Sigmoid(logits)
        }}"""
    )
    model.graph.initializer.extend(
        map(numpy_helper.from_array, (FILTERS, LAST), ("filters", "last"))
    )
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("shape, int8", [([3200], False), ([1, 3200], False), ([1, 3200], True)])
def test_a_tflite_teacher_gives_what_feeds_its_last_layer(tmp_path, shape, int8):
    embedding = Teacher(tflite_teacher(tmp_path / "t.tflite", shape, int8)).embed(
        sound("siren", 0.2)
    )
    wanted = expected(sound("siren", 0.2))
    np.testing.assert_allclose(embedding, wanted, atol=wanted.max() * (0.05 if int8 else 1e-4))


def test_so_does_an_onnx_one(tmp_path):
    embedding = Teacher(onnx_teacher(tmp_path / "t.onnx")).embed(sound("bird", 0.2))
    np.testing.assert_allclose(embedding, expected(sound("bird", 0.2)), atol=1e-6)


def test_a_free_input_length(tmp_path):
    function = tf.function(
        lambda x: {"embedding": tf.abs(x[:40]), "scores": x[:2]}, autograph=False
    )
    concrete = function.get_concrete_function(tf.TensorSpec([None]))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], tf.Module())
    (tmp_path / "t.tflite").write_bytes(converter.convert())
    samples = sound("bird", 0.5)
    np.testing.assert_allclose(Teacher(tmp_path / "t.tflite").embed(samples), np.abs(samples[:40]))


def test_what_is_no_audio_model_is_refused_before_training(tmp_path, collection):
    with pytest.raises(EdgeSSLError, match=r"not an audio model.*224"):
        Teacher(onnx_teacher(tmp_path / "image.onnx", "[1, 224, 224, 3]"))
    (tmp_path / "t.tflite").write_text("hello")
    message = refusal(
        "train", collection, "-o", tmp_path / "run", "--teacher", tmp_path / "t.tflite"
    )
    assert "not an audio model" in message and not (tmp_path / "run").exists()


def test_a_taught_model_is_the_same_size(tmp_path, collection, model):
    taught = edge_ssl.train(
        collection, tmp_path / "run", teacher=onnx_teacher(tmp_path / "t.onnx"), steps=96
    )
    assert taught.model.parameters == model.parameters and taught.model.card["teacher"]
    assert taught.classify(sound("engine"), RATE).best == "engine"
