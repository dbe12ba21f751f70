"""From a data set to a model file. It needs the `[train]` extra."""
