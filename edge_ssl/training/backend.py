"""TensorFlow and Keras, imported quietly and set up the same way on every machine."""

import os
import platform
from contextlib import suppress

from edge_ssl.quiet import quiet

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
if platform.machine() in ("x86_64", "AMD64"):
    # TensorFlow leaves oneDNN off without AVX-512, but there too it takes a quarter off a step.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
with quiet():
    import keras
    import tensorflow as tf

tf.get_logger().setLevel("ERROR")
# These operations are too small to split. Whole ones run side by side instead, which also keeps
# a seed's result the same for any number of cores. It is too late if the caller started TensorFlow.
with suppress(RuntimeError):
    tf.config.threading.set_intra_op_parallelism_threads(1)

__all__ = ["keras", "tf"]
