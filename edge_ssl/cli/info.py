from typing import TYPE_CHECKING

from edge_ssl.cli import options
from edge_ssl.cli.printing import print_json, print_table

if TYPE_CHECKING:
    from edge_ssl.model import ClipModel, Model


def show_model(model: "Model | ClipModel", json: bool) -> None:
    from edge_ssl.evaluation.card import describe, facts

    if json:
        print_json(facts(model))
    else:
        print_table(None, describe(model))


def info(model: options.ModelName = "everyday", json: options.Json = False) -> None:
    """Show a model's card."""
    from edge_ssl.model import read_model

    show_model(read_model(model), json)
