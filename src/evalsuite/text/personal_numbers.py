"""Whether some digits are a phone number, a Chinese ID number or a bank card, and not an order number or a price."""

import re
from typing import NamedTuple

import phonenumbers
from stdnum import luhn
from stdnum.cn import ric
from stdnum.exceptions import ValidationError

_PROVINCE = re.compile(r"1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3]")
_CARD = re.compile(
    r"(?:4|6[0-9]|9[45]\d|35)\d+(?<=\d{16})|(?:5[1-8]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720)\d+(?<=\d{16})"
    r"|3[47]\d{13}|3[068]\d{12}"
)
"""How the issuers' numbers start. One number in ten passes the checksum by chance."""
_NORTH_AMERICAN = ((3, 3, 4), (1, 3, 3, 4))
_NAMED_AS_A_PHONE = re.compile(
    r"(?i)(电话|手机|热线|座机|致电|拨打|号码|phone|\btel\b|mobile|\bcell|\bcall|whatsapp)\D{0,20}$"
)
_NAMED_AS_AN_ORDER = re.compile(
    r"(?i)(订单|单号|编号|流水号|(order|tracking|invoice|ticket|reference)( ?(number|no|id))?)"
    r"(号|是|为|\bis\b|[\s:#.*])*$"
)
_REGIONS = ("US", "GB", "TW", "JP", "KR", "AU", "DE", "FR", "IN")
"""Tried for a number that has no country code, where the words before it call it a phone number."""


class Number(NamedTuple):
    kind: str
    digits: str
    """Without a country code or trunk prefix, so that two spellings of one number are equal."""


_INTRODUCED = re.compile(
    r"(?i)(电话|手机|号码|卡号|身份证|phone|\btel|mobile|\bcell|whatsapp|card)(号码?|是|为|number|is|[\s:])*$"
)


def names_a_number(before: str) -> bool:
    """Whether the text says outright that personal digits follow."""
    return _INTRODUCED.search(before) is not None


def what_number(groups: list[str], before: str) -> Number | None:
    """`groups` are its digits as they were spaced, and `before` is the text that leads up to them."""
    digits = "".join(groups).upper()
    if len(digits) == 18 and _is_id_number(digits):
        return Number("id_card", digits)
    if not digits.isdecimal():
        return None
    if before.rstrip("( ").endswith("+") and (national := _phone(f"+{digits}", None, strictly=False)):
        return Number("phone", national)
    if _CARD.fullmatch(digits) and luhn.is_valid(digits):
        return Number("bank_card", digits)
    if 10 <= len(digits) <= 15 and not _NAMED_AS_AN_ORDER.search(before) and (national := _local_phone(groups, before)):
        return Number("phone", national)
    return None


def _is_id_number(digits: str) -> bool:
    """The district is not looked up, because districts are merged and renumbered while people keep their numbers."""
    try:
        is_born = digits[:17].isdecimal() and 1900 <= ric.get_birth_date(digits).year < 2100
    except ValidationError:
        return False
    return bool(is_born and _PROVINCE.match(digits) and ric.calc_check_digit(digits) == digits[-1])


def _local_phone(groups: list[str], before: str) -> str | None:
    """Most ten digits are some country's number, so only a shape or a word says that they are meant as one."""
    digits, shape = "".join(groups), tuple(map(len, groups))
    is_chinese = re.match(r"(0086|86)?1[3-9]\d{9}$|0", digits) or (digits[:3] in ("400", "800") and len(groups) > 1)
    if is_chinese and (national := _phone(digits, "CN")):
        return national
    if shape in _NORTH_AMERICAN and (national := _phone(digits, "US", strictly=False)):
        return national
    regions = ("CN", *_REGIONS) if _NAMED_AS_A_PHONE.search(before) else ()
    return next(filter(None, (_phone(digits, region) for region in regions)), None)


def _phone(text: str, region: str | None, strictly: bool = True) -> str | None:
    """`strictly`, it must be in a range that is given out. Otherwise the right length will do."""
    try:
        number = phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return None
    is_whole = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    return str(number.national_number) if is_whole and (not strictly or phonenumbers.is_valid_number(number)) else None
