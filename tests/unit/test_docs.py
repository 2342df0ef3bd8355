"""The manual's examples run, and its tables name all that there is."""

import json
import re
import shlex
import shutil

import pytest
from helpers import stated
from public import DATA, ROOT, gainly, summary

from gainly import core
from gainly.core.cli.main import main
from gainly.core.support import limits
from gainly.core.support.documents import Part

PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]}
TEXTS = {name: path.read_text("utf-8") for name, path in PAGES.items()}


def examples(language):
    return [
        pytest.param(block, id=f"{name}-{number}")
        for name, text in TEXTS.items()
        for number, block in enumerate(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))
    ]


@pytest.fixture(autouse=True)
def beside_the_samples(tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("block", examples("console"))
def test_commands_start_with_the_output_shown(block):
    for example in block.split("$ gainly ")[1:]:
        command, _, shown = example.partition("\n")
        assert gainly(*shlex.split(command)).stdout[: len(shown)] == shown


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("block", examples("python"))
def test_python(block):
    assert "assert " in block
    exec(block, {})


@pytest.mark.parametrize("block", examples("json"))
def test_recipes(block, tmp_path):
    (tmp_path / "recipe.json").write_text(json.dumps(json.loads(block)))
    assert summary(DATA / "titanic-train.csv", "--recipe", "recipe.json")["warnings"] == []


def test_the_reference_names_every_key_flag_and_name():
    parts = [part for part in Part.__subclasses__() if part.__module__.startswith("gainly.core.recipe")]
    names = {key for part in parts for key in part.model_fields} | set(core.__all__)
    for command in (main, *(main.get_command(None, name) for name in main.list_commands(None))):
        names |= {flag for option in command.params for flag in option.opts if flag.startswith("--")}
    assert [name for name in names if not re.search(rf"(`|# ){name}\b", TEXTS["reference.md"])] == []


def test_every_limit_is_stated():
    every = [stated(limit) for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert [words for words in every if words not in TEXTS["files.md"]] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", TEXTS[name]):
        path = PAGES[name].parent / (target or name)
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
