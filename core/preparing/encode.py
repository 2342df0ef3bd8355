"""Encode the training rows as integers, by the column or the block, and lay them out for the kernels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, groupby

import numpy as np

from gainly.core.i18n.messages import msg
from gainly.core.kernels.layout import Bins, Codes, Data
from gainly.core.kernels.pack import pack_flags, pack_rows
from gainly.core.preparing.binning import bin_codes
from gainly.core.preparing.features import BinnedFeature, Feature, NumberFeature
from gainly.core.preparing.information import n_log_n
from gainly.core.preparing.outcomes import Outcomes
from gainly.core.preparing.ranks import narrowed_codes, ranked
from gainly.core.preparing.specs import FeatureSpec, learn_feature
from gainly.core.preparing.weights import class_factors
from gainly.core.reading.table import Column, Table
from gainly.core.support import limits
from gainly.core.support.arrays import Floats, Ints
from gainly.core.support.cache import StageCache
from gainly.core.support.errors import GainlyError
from gainly.core.support.lazy import cached_property
from gainly.core.support.progress import Progress
from gainly.core.support.tolerances import EPSILON

MANY_VALUED_SHARE = 0.3  # To J48, a category with this many values per row is many-valued.
_MOST_BIN_CLASS_PAIRS = 20_000_000  # Past this, columns are sorted at each node instead of counted.
_FEWEST_FLAGS = 8  # Fewer are counted more quickly among the other columns than by their bits.
_FEWEST_IN_A_BLOCK = 8  # So many neighbouring columns with the same fixed edges are encoded as one stage.
_NO_NUMBERS = np.empty(0)
_LARGEST_TARGET = 1e100  # Squared errors must stay well within the range of a float.
_ROWS_SAMPLED = 500  # Any code may be skipped as the commonest; a good guess only makes counting quicker.


@dataclass(frozen=True, eq=False)
class EncodedColumn:
    """One feature, with its training rows as integer codes."""

    feature: Feature
    codes: Ints  # for each row, its place among the values; `n_values` means missing
    numbers: Floats = field(default_factory=lambda: _NO_NUMBERS)  # ascending, if the feature has thresholds
    is_complete: bool = False  # It is known to have no missing values.

    @property
    def n_values(self) -> int:
        return len(self.numbers) if self.feature.has_thresholds else len(self.feature.values)

    @property
    def has_missing(self) -> bool:
        return not self.is_complete and bool(self.codes.max(initial=0) >= self.n_values)

    @property
    def keeps_missing(self) -> bool:
        """Whether the column has missing values, and its feature keeps them as a value of their own."""
        return self.feature.keeps_missing and self.has_missing

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes + self.numbers.nbytes + 80 * len(self.feature.values)


def _cells_of(column: Column, rows: Ints) -> Column:
    """A column's cells in these rows. As many rows as it has cells are taken to be all of them, in order."""
    return column if len(rows) == len(column) else column[rows]


def encode_column(asked: FeatureSpec, column: Column, rows: Ints, outcomes: Outcomes) -> EncodedColumn:
    """Learn a column's feature from the training rows, and encode those rows."""
    column = _cells_of(column, rows)
    feature = learn_feature(asked, column, outcomes)
    if not feature.has_thresholds:
        return EncodedColumn(feature, narrowed_codes(feature.codes(column)))
    assert isinstance(feature, NumberFeature)
    numbers = feature.numbers(column)
    codes, values = ranked(numbers)
    return EncodedColumn(feature, codes, values.astype(np.float64))


@dataclass(frozen=True, eq=False)
class EncodedBlock:
    """Columns with the same fixed edges, encoded into one array, as an image's pixels might be."""

    codes: Ints  # (columns, rows)
    columns: tuple[EncodedColumn, ...]  # Each one's codes are a view of one line of `codes`.

    @property
    def nbytes(self) -> int:
        return len(self.columns) * self.columns[0].nbytes


def _block_key(asked: FeatureSpec) -> object:
    """Give what columns must have in common to be binned as a block.

    For a column that cannot join a block, such as one that learns its edges or its fill, give None.
    """
    spec = asked.spec
    if not asked.type.is_numeric or not spec.edges or spec.bins or spec.fill_with:
        return None
    if len(spec.edges) >= 255:  # A block's codes, with the one for missing, must fit a byte.
        return None
    return asked.type_key, spec, asked.markers, asked.notation


def encode_block(
    specs: Sequence[FeatureSpec], columns: Sequence[Column], rows: Ints, outcomes: Outcomes
) -> EncodedBlock:
    """Encode columns that have the same fixed edges."""
    feature = learn_feature(specs[0], columns[0], outcomes)
    assert isinstance(feature, BinnedFeature)
    block = np.empty((len(specs), len(rows)), np.uint8)
    encoded = []
    for asked, column, line in zip(specs, columns, block, strict=True):
        numbers = feature.numbers(_cells_of(column, rows))
        bin_codes(numbers, feature.edges, out=line)
        is_complete = numbers.dtype.kind != "f"  # Only floats can be missing.
        encoded.append(EncodedColumn(replace(feature, name=asked.name), line, is_complete=is_complete))
    return EncodedBlock(block, tuple(encoded))


def _stacked(columns: Iterable[EncodedColumn], n_rows: int, dtype: type) -> Ints:
    lines = [column.codes for column in columns]
    return np.array(lines, dtype).reshape(len(lines), n_rows)


def lay_out(
    columns: Sequence[EncodedColumn], n_rows: int, n_classes: int, block: Ints | None = None
) -> Codes:
    """Gather encoded columns into the arrays that the kernels take.

    A `block` that holds all the columns' codes already is used without a copy.
    """
    n_values = np.array([column.n_values for column in columns], np.int64)
    narrow = np.array([column.codes.dtype == np.uint8 for column in columns], bool)
    narrow &= np.cumsum((n_values + 1) * narrow) * n_classes <= _MOST_BIN_CLASS_PAIRS
    wide = ~narrow
    place_in_narrow = np.cumsum(narrow) - 1
    place_in_wide = np.cumsum(wide) - 1
    if block is not None and narrow.all():
        narrow_codes = block
    else:
        narrow_codes = _stacked(compress(columns, narrow), n_rows, np.uint8)
    features = [column.feature for column in columns]
    return Codes(
        narrow=narrow_codes,
        wide=_stacked(compress(columns, wide), n_rows, np.int32),
        slot=np.where(narrow, place_in_narrow, ~place_in_wide),
        n_values=n_values,
        is_number=np.array([feature.has_thresholds for feature in features], bool),
        is_ordered=np.array([feature.has_thresholds or feature.is_ordered for feature in features], bool),
        keeps_missing=np.array([column.keeps_missing for column in columns], bool),
        values=np.concatenate([np.empty(0), *(column.numbers for column in columns)]),
        value_start=np.cumsum([0, *(len(column.numbers) for column in columns)]),
    )


def _packed_flags(codes: Codes, slots: Ints) -> Ints:
    """Pack the two-valued columns in these slots into a bit each, row by row."""
    n_words = (len(slots) + 63) // 64
    packed = np.zeros((codes.narrow.shape[1], n_words), np.uint64)
    pack_flags(codes.narrow, slots, packed)
    return packed


def _packed_bins(codes: Codes, columns: Sequence[EncodedColumn]) -> Bins:
    """Lay out the narrow columns row by row, so that a kernel counts them all in one pass. See `Bins`."""
    n_rows = codes.narrow.shape[1]
    narrow = codes.slot >= 0
    is_flag = narrow & ~codes.is_number & (codes.n_values == 2)
    is_flag[is_flag] = [not column.has_missing for column in compress(columns, is_flag.tolist())]
    if is_flag.sum() < _FEWEST_FLAGS:
        is_flag[:] = False
    listed = narrow & ~is_flag
    commonest = np.zeros(len(narrow), np.int64)
    n_listed_cells = 0
    for column in np.flatnonzero(listed):
        cells = codes.narrow[codes.slot[column]]
        commonest[column] = np.bincount(cells[:: max(1, n_rows // _ROWS_SAMPLED)]).argmax()
        n_listed_cells += int(np.count_nonzero(cells != int(commonest[column])))
    bins = Bins(
        flagged=np.flatnonzero(is_flag).astype(np.uint32),
        unflagged=np.flatnonzero(~is_flag),
        flags=_packed_flags(codes, codes.slot[is_flag]),
        start=np.concatenate([[0], np.cumsum((codes.n_values + 1) * listed)]).astype(np.int64),
        commonest=commonest,
        row_start=np.zeros(n_rows + 1, np.int64),
        of_rows=np.empty(n_listed_cells, np.uint32),
    )
    pack_rows(
        codes.narrow,
        codes.slot[listed],
        bins.start[:-1][listed],
        commonest[listed],
        bins.row_start,
        bins.of_rows,
    )
    return bins


@dataclass(frozen=True, eq=False)
class Dataset:
    """The training rows, ready for the kernels."""

    rows: Ints  # their positions in the table
    target: Feature  # its values are the classes
    features: tuple[Feature, ...]
    data: Data
    outcomes: Outcomes  # with the class weights applied
    encoded: tuple[object, ...]  # Held so that the stage cache finds the columns when one's rule changes.

    @cached_property
    def nbytes(self) -> int:
        parts = (*self.data.codes, *self.data.bins, self.rows, self.data.n_log_n)
        return 2 * sum(part.nbytes for part in parts) + 24 * len(self.rows)

    def numbers_of(self, column: int) -> Floats:
        """The distinct numbers that a column's codes stand for, ascending. Bins and categories have none."""
        start = self.data.codes.value_start
        return self.data.codes.values[start[column] : start[column + 1]]


@dataclass(frozen=True, eq=False)
class EncodedTarget:
    feature: Feature  # Its values are the classes, in order of first appearance; a number has none.
    outcomes: Outcomes

    @property
    def nbytes(self) -> int:
        return 28 * len(self.outcomes.classes)


def _check_can_be_squared(name: str, numbers: Floats) -> None:
    """Refuse a numeric target whose squared errors would overflow or vanish."""
    if np.abs(numbers).max() > _LARGEST_TARGET:
        problem = msg(
            "The target {column:q} has numbers that are infinite or too large to square. "
            "Mark them as missing, or use larger units.",
            column=name,
        )
        raise GainlyError(problem)
    if 0 < np.ptp(numbers) < 1 / _LARGEST_TARGET:
        problem = msg(
            "The target {column:q} has numbers that are too small to square. Rescale it to smaller units.",
            column=name,
        )
        raise GainlyError(problem)


def encode_target(
    asked: FeatureSpec,
    column: Column,
    rows: Ints,
    weights: Floats | None = None,
    class_weights: str | dict[str, float] | None = None,
    positive: str | None = None,
) -> EncodedTarget:
    """Encode the training rows' target as classes or, under regression, as numbers.

    `weights` are those of the rows, and `positive` names the class of interest.
    """
    column = _cells_of(column, rows)
    zeros = np.zeros(len(rows), np.int32)
    feature = learn_feature(asked, column, Outcomes(zeros, weights), is_target=True)
    if isinstance(feature, NumberFeature) and feature.has_thresholds:
        numbers = np.array(feature.numbers(column), np.float64)
        _check_can_be_squared(asked.name, numbers)
        return EncodedTarget(feature, Outcomes(zeros, weights, numbers))
    labels = feature.labels(column)
    feature = replace(feature, values=labels.in_order_of_appearance())
    classes = labels.positions_in(feature.values, missing=-1, other=-1)
    positive_code = None if positive is None else feature.position_of(positive)
    outcomes = Outcomes(classes, weights, positive=positive_code)
    if not class_weights:
        return EncodedTarget(feature, outcomes)
    factors = class_factors(np.bincount(classes, weights), feature, class_weights)
    return EncodedTarget(
        feature, replace(outcomes, weights=factors[classes] * outcomes.row_weights, factors=factors)
    )


def with_units(
    target: EncodedTarget, groups: Ints | None, are_subjects: bool, counts: Floats | None
) -> EncodedTarget:
    """Note in an encoded target which rows were drawn together, and how many observations each row is."""
    outcomes = replace(target.outcomes, groups=groups, are_groups_subjects=are_subjects, counts=counts)
    return replace(target, outcomes=outcomes)


def assemble(rows: Ints, target: EncodedTarget, parts: Sequence[EncodedColumn | EncodedBlock]) -> Dataset:
    """Put the encoded target and columns together as a dataset."""
    columns: list[EncodedColumn] = []
    for part in parts:
        columns += part.columns if isinstance(part, EncodedBlock) else [part]
    outcomes = target.outcomes
    n_classes = max(1, len(target.feature.values))
    for column in columns:
        limits.VALUE_CLASS_PAIRS.check(column.n_values * n_classes, column=column.feature.name)
    block = parts[0].codes if len(parts) == 1 and isinstance(parts[0], EncodedBlock) else None
    codes = lay_out(columns, len(rows), n_classes, block)
    weight = outcomes.row_weights.sum()
    has_few_values = MANY_VALUED_SHARE * weight - codes.n_values > EPSILON
    many_valued = ~codes.is_number & ~has_few_values
    if many_valued.all():  # The average gain needs some column.
        many_valued[:] = False
    data = Data(
        codes, _packed_bins(codes, columns), outcomes.classes, n_classes, many_valued, n_log_n(len(rows))
    )
    features = tuple(column.feature for column in columns)
    return Dataset(rows, target.feature, features, data, outcomes, (*parts, target))


def encode(
    table: Table,
    rows: Ints,
    target: EncodedTarget,
    specs: Sequence[FeatureSpec],
    *,
    cache: StageCache,
    progress: Progress,
) -> Dataset:
    """Encode the training rows as a dataset. Each column, or block of columns, is a cached stage."""
    parts: list[EncodedColumn | EncodedBlock] = []
    n_done = 0
    doing = msg("Encoding the columns")
    for block_key, group in groupby(specs, _block_key):
        alike = list(group)
        columns = [table.columns[asked.name] for asked in alike]
        if block_key and len(alike) >= _FEWEST_IN_A_BLOCK:
            progress(n_done / len(specs), doing)
            parts.append(cache.run(encode_block, alike, columns, rows, target.outcomes))
        else:
            for position, (asked, column) in enumerate(zip(alike, columns, strict=True), n_done):
                progress(position / len(specs), doing)
                parts.append(cache.run(encode_column, asked, column, rows, target.outcomes))
        n_done += len(alike)
    return assemble(rows, target, parts)
