"""What can be checked without running an example."""

import argparse
import ast
import json
import re
import tomllib

import msgspec
import pytest

from harness.cli import main
from harness.study.arms import Arms
from harness.study.design import Design
from harness.synthesis.generative.config import Config
from tests.docs.not_run import PATTERNS
from tests.docs.pages import PAGES, PROJECT, blocks, examples, inline, tokens

PARSERS = {"python": ast.parse, "toml": tomllib.loads, "json": json.loads}
LANGUAGES = {*PARSERS, "sh", "csv", "text", ""}
OF_OTHER_PROGRAMS = ("pip ", "python ", "pytest ", "ray ", "yolo ", "git ", "gdal", "docker ", "--cfg-options")


@pytest.fixture(scope="module")
def parser():
    """The one that `main` builds."""
    built = []

    def keep(parser, *_):
        built.append(parser)
        return argparse.Namespace(run=lambda: None)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(argparse.ArgumentParser, "parse_args", keep)
        main(["data", "list"])
    return built[0]


def options_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from options_of(command)


def anchors(page):
    """As GitHub makes them."""
    headings = [tokens(page)[at + 1].content for at, token in enumerate(tokens(page)) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def targets(page):
    links = [link.attrs["href"] for link in inline(page, "link_open")]
    links += [image.attrs["src"] for image in inline(page, "image")]
    for link in links:
        if "://" not in link:
            file, _, anchor = link.partition("#")
            yield (PAGES[page].parent / file).resolve() if file else PAGES[page].resolve(), anchor


@pytest.mark.parametrize("page", PAGES)
def test_blocks_are_in_the_language_that_they_name(page):
    for block in blocks(page):
        assert block.info in LANGUAGES
        assert block.info == "sh" or not re.search(r"^harness \w", block.content, re.MULTILINE), "mark it as sh"
        PARSERS.get(block.info, str)(block.content)


@pytest.mark.parametrize(("table", "kind"), [("supplement", Design), ("run", Arms), ("generator", Config)])
def test_whole_toml_files_have_the_keys_of_their_format(table, kind):
    texts = [block.content for page in PAGES for block in blocks(page, "toml")]
    texts += [path.read_text(encoding="utf-8") for path in PROJECT.glob("docs/*.toml")]
    assert [msgspec.convert(document, kind) for document in map(tomllib.loads, texts) if table in document]


def test_every_command_line_parses(parser):
    commands = [one for page in PAGES for one in examples(page) if one.words[:1] == ("harness",)]
    assert len(commands) > 50
    for command in commands:
        try:
            parser.parse_args(command.words[1:])
        except SystemExit:
            pytest.fail(f"{command.place}: {command.text}")


@pytest.mark.parametrize("page", PAGES)
def test_every_option_that_is_named_exists(page, parser):
    spans = [span.content for span in inline(page, "code_inline") if not span.content.startswith(OF_OTHER_PROGRAMS)]
    spans += [one.text for one in examples(page) if one.words[:1] == ("harness",)]
    assert set(re.findall(r"(?<!\S)--[a-z][a-z0-9-]*", " ".join(spans))) <= set(options_of(parser))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    names = {path.resolve(): name for name, path in PAGES.items()}
    broken = [(to, at) for to, at in targets(page) if not to.exists() or (at and at not in anchors(names[to]))]
    assert not broken


def test_the_readme_lists_every_page():
    assert {path.resolve() for path in PROJECT.glob("docs/*.md")} <= {path for path, _ in targets("README.md")}


def test_each_excuse_is_still_needed():
    texts = [example.text for page in PAGES for example in examples(page)]
    assert [pattern for pattern in PATTERNS if not any(re.search(pattern, text) for text in texts)] == []
