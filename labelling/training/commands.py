from argparse import ArgumentParser

from labelling.training.models import Method


def add_method_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method", type=str.lower, choices=Method.values, default=Method.BAYES.value, help="Default: bayes."
    )
