"""Pictures and worked solutions, in the programs that people open them with."""

import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import docx
import numpy as np
import pandas as pd
import pypdf
import pytest
from helpers import sample_run, trained
from PIL import Image
from public import DATA, gainly, installed, require

from gainly.core import GainlyError, Model
from gainly.core.export.formats import SOLUTIONS
from gainly.core.export.latex import solution_latex
from gainly.core.export.pictures import USUAL, PictureOptions, tree_svg
from gainly.core.export.rasters import rasterised

MARKS = ["a_b 50% & #1", r"$x$ \y {z}", "[p], q,, r--s", "~^<>|\"'`*"]
AWKWARD = pd.DataFrame({"k_%&#$\\{[,": MARKS * 2, "y]": ["[1]", "*", "a,b=c", "%"] * 2}).to_csv(index=False)
EVERYTHING = ["counts", "impurity", "score"]


def texts(svg):
    return ["".join(element.itertext()) for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


@pytest.mark.parametrize("key", ["weather", "watermelon"])
def test_two_renderers_draw_the_svg_alike(key):
    try:
        import cairosvg
    except OSError:
        require(False, "Cairo is not installed.")
    svg = Model(sample_run(key).model).export("svg", show=EVERYTHING)
    assert not re.search("<style|var\\(|data-| style=", svg)
    one, other = pixels(rasterised(svg)), pixels(cairosvg.svg2png(svg.encode(), scale=2))
    assert 0.005 < (one.max(axis=2) < 100).mean() < 0.05  # There are letters, and no black boxes.
    assert (np.abs(one - other).max(axis=2) > 100).mean() < 0.03


def test_nodes_show_the_figures_of_the_books():
    found = texts(
        Model(sample_run("weather", algorithm="c45-textbook").model).export(
            "svg", show="counts,impurity,score"
        )
    )
    assert found[2:6] == ["no: 5, yes: 9", "entropy = 0.9403", "gain = 0.2467", "gain ratio = 0.1564"]
    gaps = sample_run("watermelon-missing")

    def gain_at_the_root(options):
        return next(text for text in texts(tree_svg(gaps.model, options)) if text.startswith("gain"))

    assert gain_at_the_root(PictureOptions(["score"], fit=gaps.fit)) == "gain = 0.4236"
    assert gain_at_the_root(PictureOptions(["score"])).startswith("gain ≈ ")


def test_the_style_for_print_has_no_colour():
    model = Model(sample_run("penguins").model)
    assert [
        np.ptp(pixels(model.export("png", style=style)), axis=2).max() > 0 for style in ("colour", "print")
    ] == [True, False]


def test_chinese_labels_in_a_pdf():
    (page,) = pypdf.PdfReader(io.BytesIO(Model(sample_run("watermelon").model).export("pdf"))).pages
    assert all(word in page.extract_text() for word in ("纹理", "清晰", "17 rows"))


def test_dot_with_a_very_long_label():
    require(shutil.which("dot"), "Graphviz is not installed.")
    dot = Model(trained(f"x,y\n{'茶' * 20_000},{'w' * 20_000}\nb,c\n").model).export("dot")
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=dot, encoding="utf-8", capture_output=True, check=True
    ).stdout
    assert "".join(texts(drawn)).count("茶") == 20_000


def test_the_word_file_has_tables_a_picture_and_exact_text(tmp_path):
    gainly("train", DATA / "weather-nominal.csv", "--algorithm", "id3", "--solution", tmp_path / "s.docx")
    document = docx.Document(tmp_path / "s.docx")
    assert ([cell.text for cell in document.tables[0].rows[1].cells][:2], len(document.inline_shapes)) == (
        ["outlook", "0.2467"],
        1,
    )
    document = docx.Document(io.BytesIO(SOLUTIONS[".docx"].write(trained(AWKWARD).fit, USUAL)))
    assert all(any(mark in paragraph.text for paragraph in document.paragraphs) for mark in MARKS)


@pytest.mark.slow
def test_libreoffice_opens_the_word_file(tmp_path):
    profile = f"-env:UserInstallation={tmp_path.as_uri()}"
    convert = [installed("soffice"), profile, "--headless", "--convert-to", "txt:Text"]
    (tmp_path / "probe.rtf").write_text(r"{\rtf1 Writer}")
    subprocess.run([*convert, "probe.rtf"], cwd=tmp_path, check=False)
    require((tmp_path / "probe.txt").exists(), "LibreOffice has no Writer.")
    (tmp_path / "s.docx").write_bytes(SOLUTIONS[".docx"].write(trained(AWKWARD).fit, USUAL))
    subprocess.run([*convert, "s.docx"], cwd=tmp_path, check=True)
    assert all(mark in (tmp_path / "s.txt").read_text("utf-8") for mark in MARKS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "result", "words"),
    [
        ("pdflatex", lambda: trained(AWKWARD), [*MARKS, "[1]", "a,b=c"]),
        ("pdflatex", lambda: sample_run("cars", max_depth=2), ["MSE", "displacement"]),
        ("xelatex", lambda: sample_run("watermelon-missing"), ["纹理", "0.4236"]),
    ],
)
def test_tex_compiles_the_solution(tmp_path, program, result, words):
    (tmp_path / "s.tex").write_text(
        SOLUTIONS[".tex"].write(result().fit, PictureOptions(EVERYTHING)), "utf-8"
    )
    done = subprocess.run(
        [installed(program), "-halt-on-error", "s.tex"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout[-1500:]
    text = "".join("".join(page.extract_text().split()) for page in pypdf.PdfReader(tmp_path / "s.pdf").pages)
    assert [word for word in words if word.replace(" ", "") not in text] == []


@pytest.mark.parametrize("word", ["שלום", "سلام", "🙂"])
def test_latex_refuses_what_it_would_leave_out(word):
    result = trained("kind,y\n" + f"{word},a\nplain,b\n" * 3)
    with pytest.raises(GainlyError, match="LaTeX would leave out"):
        Model(result.model).export("latex")
    with pytest.raises(GainlyError, match="LaTeX would leave out"):
        solution_latex(result.fit, USUAL)
