"""Printing. Results go to standard output and all else to standard error, always as plain text."""

import json
from collections.abc import Iterable, Sequence

import typer

from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import plain
from wagwalsh.display.blocks import Block, Message, Omitted, Table, Text, Warnings
from wagwalsh.display.text import lines
from wagwalsh_service.cli.failures import os_errors_as_failure
from wagwalsh_service.cli.flags import with_flags


def say(text: str = "", bold: bool = False) -> None:
    _print_result(typer.style(plain(text), bold=True) if bold else plain(text))


def note(text: str) -> None:
    typer.echo(plain(text), err=True)


def print_json(value: object) -> None:
    _print_result(json.dumps(value, indent=2))


def _print_result(text: str) -> None:
    with os_errors_as_failure("write to standard output"):
        typer.echo(text)


def print_table(rows: Sequence[Json]) -> None:
    """The keys are the headings."""
    print_blocks([Table.of(rows)])


def print_blocks(blocks: Iterable[Block]) -> None:
    for line in lines(map(_in_own_words, blocks)):
        say(*line)


def _in_own_words(block: Block) -> Block:
    match block:
        case Message(text):
            return Text(with_flags(text))
        case Warnings(messages):
            return Warnings([with_flags(message) for message in messages])
        case Omitted(what):
            return Text(f"--json has {what}.")
    return block


def print_warnings(warnings: Sequence[Json]) -> None:
    for warning in warnings:
        note(f"Warning: {with_flags(warning['message'])}")
