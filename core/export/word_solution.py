"""The worked solution as a Word file."""

from gainly.core.explain.working.solution import solution_blocks
from gainly.core.export.documents.blocks import Drawing, of_the_working
from gainly.core.export.pictures import PictureOptions, illustration_svg
from gainly.core.export.rasters import check_fonts
from gainly.core.learners.training import TrainingResult

MOST_NODES = 300  # whose working is written out
_ROOM = (800.0, 950.0)  # the width and height that the drawing may take, in pixels


def solution_word(fit: TrainingResult, options: PictureOptions) -> bytes:
    from gainly.core.export.documents.word import word_file

    check_fonts(fit.model)
    tree = Drawing(None, illustration_svg(fit.model, options, _ROOM))
    return word_file([*map(of_the_working, solution_blocks(fit, MOST_NODES)), tree])
