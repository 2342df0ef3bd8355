"""The whole document: what its inputs must look like, the fields that read them, and the tree."""

from xml.etree.ElementTree import Element

from gainly.core.export.codes import codes_of
from gainly.core.export.pmml.cells import Cells, is_plain_number
from gainly.core.export.pmml.elements import END_OF_CDATA, Fields, apply, document_text, element, name_of
from gainly.core.export.pmml.nodes import TooManyWays, root_node
from gainly.core.export.walk import Walk, needs_zones, refuse_what_only_programs_read, walk
from gainly.core.i18n.messages import Message, msg
from gainly.core.models.fitted import FittedModel
from gainly.core.models.reading_steps import LookUp, MissingWords, ReadDate, ReadDuration, Reading, ReadNumber
from gainly.core.render.lettering import in_xml
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import kept_with
from gainly.core.support.names import free_name
from gainly.core.values.truths import truth_of

_MOST_DEPTH = 200
_ONLY_COMPLETE_ROWS = msg(
    "This PMML file is exact for complete rows. A row that lacks a value which the tree asks for gets no "
    "prediction. To predict such rows too, keep missing as a value or fill it in, or export Python or SQL."
)
_NUMBER = {"optype": "continuous", "dataType": "double"}
_TEXT = {"optype": "categorical", "dataType": "string"}


def _checked_walk(model: FittedModel) -> Walk:
    """Walk the model, and raise a GainlyError if PMML cannot express it."""
    tree_walk = walk(model)
    refuse_what_only_programs_read(tree_walk, msg("PMML"))
    if needs_zones(tree_walk):
        raise GainlyError(msg("PMML's times have no zones, which this tree needs. Export Python or SQL."))
    words = [*model.classes, model.target.name]
    for column in (*tree_walk.inputs.values(), *tree_walk.columns):
        feature = column.feature
        words += [column.name_in_file, feature.name, *feature.raw_values, *feature.values, *feature.missing]
    if unwritable := [word for word in words if in_xml(word) != word or "\r" in word]:
        raise GainlyError(
            msg("{text:q} holds a control character, which XML cannot write.", text=unwritable[0])
        )
    if cut_short := [word for word in words if END_OF_CDATA in word]:
        raise GainlyError(
            msg("Some PMML readers would cut {text:q} short. Export Python or SQL.", text=cut_short[0])
        )
    if len(model.tree.internal_nodes_by_level) > _MOST_DEPTH:
        raise GainlyError(
            msg("PMML readers take up to {most} levels. Prune the tree, or export Python.", most=_MOST_DEPTH)
        )
    return tree_walk


def _expected_number(step: ReadNumber) -> Message:
    if labels := [word for word in step.words if truth_of(word) is None]:
        return msg("a number, or a label such as {example:q}", example=labels[0])
    if step.words:
        return msg("0 or 1, or a word for false or true")
    if step.notation.unit:
        return msg("a number, such as 35 or {written} for {written}", written=step.notation.written(35))
    if step.decimal == ",":
        return msg("a number with a decimal comma, such as 1234,5")
    return msg("a number with a decimal point, such as 1234.5")


def _expected_date(step: ReadDate) -> Message:
    notation = step.notation
    if notation.shows == "time":
        return msg("a time of day as text, such as 09:30")
    if not notation.mark:
        return msg("a date as text, such as 2024-12-31 or 2024-12-31 09:30")
    return msg("a date as text, such as {example} or 2024-12-31 09:30", example=notation.example)


def _expected_cell(column: Reading) -> Message:
    """Describe what a cell of an input must look like."""
    if number := column.step(ReadNumber):
        return _expected_number(number)
    if date := column.step(ReadDate):
        return _expected_date(date)
    if column.step(ReadDuration):
        return msg("a duration as text, such as 1 h 30 min or 1:30:00, or its seconds")
    if not column.step(LookUp):
        return msg("the ticked options as text, listed as in the training table")
    return msg("a category as text, such as {examples:q}", examples=list(column.feature.raw_values[:3]))


def _header(tree_walk: Walk, shares_rows: bool) -> Element:
    notes = [
        msg("{column:q} takes {looks}.", column=column.name_in_file, looks=_expected_cell(column))
        for column in tree_walk.inputs.values()
    ]
    notes.append(
        msg("A missing value is empty, or a ?. A row with text that cannot be read gets no prediction.")
    )
    if not shares_rows:
        notes.append(_ONLY_COMPLETE_ROWS)
    annotations = (element("Annotation", text=str(note)) for note in notes)
    return element("Header", element("Application", name="Gainly"), *annotations)


def _data_field(column: Reading) -> Element:
    markers = column.step(MissingWords) or MissingWords(())
    return element(
        "DataField",
        element("Extension", extender="Gainly", name="takes", value=str(_expected_cell(column))),
        *(element("Value", value=word, property="missing") for word in markers.words),
        name=column.name_in_file,
        **(_NUMBER if is_plain_number(column) else _TEXT),
    )


def _cells_are_readable(fields: Fields) -> Element | None:
    """The predicate that every cell of a row could be read, or None if no cell needs one."""
    if not fields.checks:
        return None
    passes = apply("and", *fields.checks) if len(fields.checks) > 1 else fields.checks[0]
    field = fields.text("all cells can be read", apply("if", passes, "yes", "no"))
    return element("SimplePredicate", field=name_of(field), operator="equal", value="yes")


def _document(model: FittedModel, tree_walk: Walk, shares_rows: bool) -> str:
    target = model.target.name
    inputs = [column.name_in_file for column in tree_walk.inputs.values()]
    prediction = free_name("prediction", [target, *inputs])
    probabilities = {f"p({label})": label for label in model.classes}
    fields = Fields([target, *inputs, prediction, *probabilities])
    all_codes = codes_of(tree_walk)
    tested_fields = list(map(Cells(fields).tested_field, all_codes))
    check = _cells_are_readable(fields)
    target_type = _NUMBER if model.is_regression else _TEXT
    classes = (element("Value", value=label) for label in model.classes)
    dictionary = element(
        "DataDictionary",
        *map(_data_field, tree_walk.inputs.values()),
        element("DataField", *classes, name=target, **target_type),
    )
    schema = element(
        "MiningSchema",
        element("MiningField", name=target, usageType="target"),
        *(element("MiningField", name=name) for name in inputs),
    )
    output = element(
        "Output",
        *(
            element("OutputField", name=name, feature="probability", value=label, **_NUMBER)
            for name, label in probabilities.items()
        ),
        element("OutputField", name=prediction, feature="predictedValue", **target_type),
    )
    tree = element(
        "TreeModel",
        schema,
        output,
        root_node(model, tree_walk, all_codes, tested_fields, check, shares_rows),
        functionName="regression" if model.is_regression else "classification",
        missingValueStrategy="none",
        noTrueChildStrategy="returnNullPrediction",
    )
    # KNIME applies the transformations of this dictionary, and not those of a model.
    transformations = element("TransformationDictionary", *fields.derived)
    parts = _header(tree_walk, shares_rows), dictionary, transformations, tree
    root = element("PMML", *parts, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    return document_text(root)


def _shares_rows(model: FittedModel) -> bool:
    """Whether a file has room for all the ways in which the tree can share out a row with missing values."""

    def has_room() -> bool:
        tree_walk = _checked_walk(model)
        all_codes = codes_of(tree_walk)
        try:
            root_node(model, tree_walk, all_codes, [""] * len(all_codes), None, shares_rows=True)
        except TooManyWays:
            return False
        return True

    return kept_with(model, "PMML shares rows", has_room)


def tree_pmml(model: FittedModel) -> str:
    """Write the model as a PMML document, with the fields that read its raw cells."""
    return _document(model, _checked_walk(model), _shares_rows(model))


def pmml_caveats(model: FittedModel) -> list[Message]:
    """Say so if the model's PMML file predicts only complete rows."""
    return [] if _shares_rows(model) else [_ONLY_COMPLETE_ROWS]
