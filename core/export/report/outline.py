"""The report: one description of its content, written as a web page or as a Word file."""

from collections.abc import Iterator

from gainly.core.explain.working.solution import Heading
from gainly.core.export.documents.blocks import Block
from gainly.core.export.documents.web_page import web_page
from gainly.core.export.rasters import check_fonts
from gainly.core.export.report.appendix import appendix_blocks
from gainly.core.export.report.data_methods import data_sentences
from gainly.core.export.report.finding import finding_blocks
from gainly.core.export.report.limits import limits_blocks
from gainly.core.export.report.preparation_methods import preparation_sentences
from gainly.core.export.report.results import results_blocks
from gainly.core.export.report.subject import Subject
from gainly.core.export.report.tables import tables_blocks
from gainly.core.export.report.testing_methods import testing_sentences, works_cited
from gainly.core.export.report.tree_methods import growing_sentences
from gainly.core.i18n.messages import as_is, msg, sentences


def report_blocks(subject: Subject) -> Iterator[Block]:
    yield from finding_blocks(subject)
    yield Heading(2, msg("Methods"))
    yield sentences(
        *data_sentences(subject.run, subject.model), *preparation_sentences(subject.run, subject.fit)
    )
    yield sentences(*growing_sentences(subject.fit))
    yield sentences(*testing_sentences(subject))
    yield from results_blocks(subject)
    yield from tables_blocks(subject)
    yield from limits_blocks(subject)
    if references := sorted(
        filter(None, [subject.fit.learner.algorithm.reference, *works_cited(subject.run)])
    ):
        yield Heading(2, msg("References"))
        yield from map(as_is, references)
    if subject.has_appendix:
        yield from appendix_blocks(subject)


def html_report(subject: Subject) -> str:
    return web_page(list(report_blocks(subject)))


def word_report(subject: Subject) -> bytes:
    from gainly.core.export.documents.word import word_file

    check_fonts(subject.model)
    return word_file(report_blocks(subject))
