"""Join what a file declares about a column with what the recipe asks. Where both speak, the recipe wins."""

from gainly.core.reading.cells import Cells, Typing, clean
from gainly.core.reading.labels import Declared, by_value, is_within, number_in


def with_declarations(cells: Cells, typing: Typing) -> Typing:
    """Complete a training column's typing with its file's labels and missing codes.

    A code that is declared missing is a value again if the recipe gives it a label. A code and its label are
    always missing together, so that a later file may hold either.
    """
    declared = cells.declared or Declared()
    own = {clean(code): clean(label) for code, label in typing.labels}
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
    return typing._replace(
        markers=tuple(dict.fromkeys(markers)), labels=tuple(kept.items()), missing_range=ends
    )


def without_declared_missing(cells: Cells, typing: Typing) -> Cells:
    """Blank the codes that a file to test or predict declares missing, unless training gave them a label."""
    declared = cells.declared
    if not (declared and (declared.missing or declared.missing_range)):
        return cells
    values = {by_value(code) for code, label in typing.labels if declared.labels.get(code, label) == label}
    return cells.respelled(
        lambda code: "" if declared.is_missing(code) and by_value(code) not in values else code
    )
