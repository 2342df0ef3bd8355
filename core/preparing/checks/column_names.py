"""What a column's name says about its role. Names are compared as words: `PatientID` is "patient id"."""

import re

_SUBJECT = (
    "subject|subj|patient|pat|participant|respondent|person|individual|customer|client|user|member|student"
    "|pupil|child|infant|employee|worker|driver|speaker|rater|donor|household|hh|family|animal|rat|mouse|dog"
    "|cow|pig|chick"
)
_ROW = "row|record|case|obs|observation|instance|example|sample|entry|serial|seq|s|sr|sl"
_ID = "id|no|nr|num|number|code|key|name"
_NAMES_AN_ID = re.compile(r"(.* )?(id|uid|uuid|guid|index|idx|key)|id .*|.*[编序学工]号")
_NAMES_A_ROW_NUMBER = re.compile(
    rf"({_ROW}) ?(id|no|nr|num|number)|no|nr|num|number|#|rid|tid|({_ROW})(?<=...)"
)
_NAMES_A_SUBJECT = re.compile(rf"({_SUBJECT})|患者|病人|客户|用户|受试者|被试")
_NAMES_A_SUBJECTS_ID = re.compile(
    rf"({_SUBJECT}) ?({_ID})|id ?({_SUBJECT})|id|pid|uid|ptid|usubjid|学号|工号"
    r"|(患者|病人|客户|用户|受试者|被试) ?(id|编号|号)"
)
_NAMES_A_TIME = re.compile(r"(.* )?(year|yr|quarter|month|week|day|date|time|period)|t|年|年份|月份|日期")


def as_words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\x00-\x7f])(?=[A-Za-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()


def names_an_id(name: str) -> bool:
    """Whether a name says that its column identifies something, as `order_id` does."""
    return bool(_NAMES_AN_ID.fullmatch(as_words(name))) or names_a_subjects_id(name)


def names_a_row_number(name: str) -> bool:
    """Whether a name suits a column that numbers the rows, as `No.`, `Obs` and `Patient` do."""
    return bool(_NAMES_A_ROW_NUMBER.fullmatch(as_words(name))) or names_a_subject(name)


def names_a_subject(name: str) -> bool:
    """Whether a name is a word for someone who can be observed several times, as `Patient` is."""
    return bool(_NAMES_A_SUBJECT.fullmatch(as_words(name)))


def names_a_subjects_id(name: str) -> bool:
    """Whether a name says that its column identifies such a subject, as `patient_id` or a bare `id` does."""
    return bool(_NAMES_A_SUBJECTS_ID.fullmatch(as_words(name)))


def names_a_time(name: str) -> bool:
    """Whether a name says that its column tells when a row was observed, as `Year` does."""
    return bool(_NAMES_A_TIME.fullmatch(as_words(name)))
