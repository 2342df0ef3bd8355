"""Join what a file declares about a column with what the recipe asks. Where both speak, the recipe wins."""

from gainly.core.i18n.messages import Message, msg
from gainly.core.reading.cells import Cells, Typing, clean
from gainly.core.reading.labels import Declared, by_value, is_within, matching_codes, number_in
from gainly.core.support.errors import GainlyError


def _recipe_labels(declared: Declared, typing: Typing) -> dict[str, str]:
    """The recipe's labels, by this file's codes. The file that they were written for may have had others."""
    labels = {clean(code): clean(label) for code, label in typing.labels}
    old_codes = matching_codes(declared.labels, dict(typing.file_labels))
    if all(code == old_code for code, old_code in old_codes.items()):
        return labels
    answers = {code: label for code, label in declared.labels.items() if not declared.is_missing(code)}
    return answers | {code: labels[old_code] for code, old_code in old_codes.items() if old_code in labels}


def with_declarations(cells: Cells, typing: Typing) -> Typing:
    """Complete a training column's typing with its file's labels and missing codes.

    A code that is declared missing is a value again if the recipe gives it a label. A code and its label are
    always missing together, so that a later file may hold either.
    """
    declared = cells.declared or Declared()
    own = _recipe_labels(declared, typing)
    labels = own or declared.labels
    revived = set(map(by_value, own))
    ends = typing.missing_range or declared.missing_range
    if not typing.missing_range and any(is_within(code, ends) for code in own):
        ends = None
    missing = [code for code in (*declared.missing, *declared.labels) if declared.is_missing(code)]
    markers = [*typing.markers, *(code for code in missing if by_value(code) not in revived)]
    marked = set(map(by_value, markers))
    kept = {
        code: label for code, label in labels.items() if by_value(code) not in marked and label not in markers
    }
    for code, label in (declared.labels | labels).items():
        if code not in kept and (by_value(code) in marked or label in markers):
            is_unmistakable = number_in(label) is None and label not in kept.values()
            markers += [code, label] if is_unmistakable else [code]
    file_labels = declared.labels or dict(typing.file_labels)
    return typing._replace(
        markers=tuple(dict.fromkeys(markers)),
        labels=tuple(kept.items()),
        file_labels=tuple((code, label) for code, label in file_labels.items() if code in kept),
        missing_range=ends,
    )


def without_declared_missing(cells: Cells, typing: Typing) -> Cells:
    """Blank the codes that a file to test or predict declares missing, unless training gave them a label."""
    declared = cells.declared
    if not (declared and (declared.missing or declared.missing_range)):
        return cells
    trained = dict(typing.file_labels or typing.labels)
    unlabelled = (code for code, _ in typing.labels if code not in declared.labels)
    values = set(map(by_value, [*matching_codes(declared.labels, trained), *unlabelled]))
    return cells.respelled(
        lambda code: "" if declared.is_missing(code) and by_value(code) not in values else code
    )


def with_training_codes(name: str, cells: Cells, typing: Typing) -> tuple[Cells, list[Message]]:
    """Give a labelled column to test or predict the codes that its answers had in training.

    A label that training never saw is taken for a rewording of its code's old label, with a warning, unless
    the old label has moved to another code.
    """
    own = (cells.declared or Declared()).labels
    trained = dict(typing.labels) | dict(typing.file_labels)
    new_code = matching_codes(own, dict(typing.labels)) | matching_codes(own, trained)
    in_use = [code for code in cells.spellings.to_pylist() if code and code not in typing.markers]
    moved = next((code for code in new_code if by_value(new_code[code]) != by_value(code)), None)
    if moved and any(code not in own for code in in_use):
        problem = msg(
            "In {column:q}, {label:q} has the code {code}, but it had {trained} in the training table, "
            "and some codes have no label to go by. Number the answers as in the training table.",
            column=name,
            label=own[moved],
            code=moved,
            trained=new_code[moved],
        )
        raise GainlyError(problem)
    taken = set(new_code.values())
    reworded = []
    for code, label in own.items():
        if code in new_code:
            continue
        if code in taken or label in typing.markers:
            new_code[code] = label
        elif code in trained and code in in_use:
            reworded.append(code)
    warnings = [
        msg(
            "In {column:q}, the code {code} is labelled {label:q}. It was read as the training table's "
            "{trained:q}, which has that code.",
            column=name,
            code=code,
            label=own[code],
            trained=trained[code],
        )
        for code in reworded[:1]
    ]
    return cells.respelled(lambda code: new_code.get(code, code)), warnings
