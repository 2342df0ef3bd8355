"""A number with its unit. Exported Python files hold a copy, so it needs no library."""

import re
import unicodedata

_CURRENCY = (
    r"[A-Z]{0,2}[$¢£¤¥฿\u20a0-\u20c0]|USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|NZD|HKD|SGD|INR|BRL|MXN|SEK|NOK|DKK|PLN"
    r"|CZK|RUB|KRW|ZAR|Rs\.?|kr\.?|zł|Kč|元|円"
)
# A sign or an opening bracket may stand on either side of the currency, as in -$5, $-5, ($5) and $(5).
_AMOUNT = re.compile(
    rf"(?P<outer_sign>[-+(]?) ?(?P<prefix>{_CURRENCY})? ?(?P<inner_sign>[-+(]?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]{0,40}[0-9])?\.?(?:[eE][-+]?[0-9]{1,3})?|-)"
    rf" ?(?P<inner_close>\)?) ?(?P<suffix>{_CURRENCY}|%|‰)? ?(?P<outer_close>\)?)"
)


def amount_parts(text: str) -> tuple[str, str, str] | None:
    """Split an amount into its bare number and the units before and after it, or give None for other text.

    Brackets make the number negative, as in accounts: ($5) gives "-5", "$" and "".
    """
    plain = " ".join(unicodedata.normalize("NFKC", text[:80]).replace("−", "-").split())
    if not (match := _AMOUNT.fullmatch(plain)):
        return None
    sign = match["outer_sign"] + match["inner_sign"]
    prefix = match["prefix"] or ""
    suffix = match["suffix"] or ""
    closing = match["inner_close"] + match["outer_close"]
    expected_closing = ")" if sign == "(" else ""
    if len(sign) > 1 or (prefix and suffix) or closing != expected_closing:
        return None
    if match["digits"] == "-":  # Accounts write zero as a dash beside the currency.
        return ("0", prefix, suffix) if prefix or suffix else None
    return sign.replace("(", "-") + match["digits"], prefix, suffix
