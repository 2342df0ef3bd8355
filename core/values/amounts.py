"""A number with its unit. Exported Python files hold a copy, so it needs no library."""

import re
import unicodedata

_CURRENCY = (
    r"[A-Z]{0,2}[$¢£¤¥฿\u20a0-\u20c0]|USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|NZD|HKD|SGD|INR|BRL|MXN|SEK|NOK|DKK|PLN"
    r"|CZK|RUB|KRW|ZAR|Rs\.?|kr\.?|zł|Kč|元|円"
)
_AMOUNT = re.compile(
    rf"(?P<lead>[-+(]?) ?(?P<prefix>{_CURRENCY})? ?(?P<sign>[-+(]?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]{0,40}[0-9])?\.?(?:[eE][-+]?[0-9]{1,3})?|-)"
    rf" ?(?P<close>\)?) ?(?P<suffix>{_CURRENCY}|%|‰)? ?(?P<end>\)?)"
)


def amount_parts(text: str) -> tuple[str, str, str] | None:
    """The bare number, and the units before and after it. Brackets make it negative, as in accounts."""
    plain = " ".join(unicodedata.normalize("NFKC", text[:80]).replace("−", "-").split())
    if not (match := _AMOUNT.fullmatch(plain)):
        return None
    sign = match["lead"] + match["sign"]
    prefix = match["prefix"] or ""
    suffix = match["suffix"] or ""
    if len(sign) > 1 or (prefix and suffix) or len(match["close"] + match["end"]) != (sign == "("):
        return None
    if match["digits"] == "-":  # Accounts write zero as a dash beside the currency.
        return ("0", prefix, suffix) if prefix or suffix else None
    return sign.replace("(", "-") + match["digits"], prefix, suffix
