"""Folders and tables, read into one list of clips."""

from edge_ssl.datasets.clips import Clip, Dataset, class_names
from edge_ssl.datasets.loading import load, load_rows
from edge_ssl.datasets.tables import read_table, write_table

__all__ = ["Clip", "Dataset", "class_names", "load", "load_rows", "read_table", "write_table"]
