"""The model file: read, check, write."""

from edge_ssl.model.file import FORMAT_VERSION, find_model, read_model, read_streaming, write_model
from edge_ssl.model.parts import MAX_CLASSES, ClipModel, Encoder, Head, Model, References

__all__ = [
    "FORMAT_VERSION",
    "MAX_CLASSES",
    "ClipModel",
    "Encoder",
    "Head",
    "Model",
    "References",
    "find_model",
    "read_model",
    "read_streaming",
    "write_model",
]
