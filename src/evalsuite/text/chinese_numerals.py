"""Numbers written in Chinese characters, told apart from words that only contain one (一共, 十分抱歉, 千万不要)."""

import re
from collections.abc import Iterator
from decimal import Decimal

from evalsuite.text.looks import CHINESE
from evalsuite.text.places import with_places

_DIGIT = "零〇一二两三四五六七八九壹贰叁肆伍陆柒捌玖"
_PLACE = "十百千万亿拾佰仟"
_SIMPLIFIED = str.maketrans("兩萬億點貳參陸負", "两万亿点贰叁陆负")
_NUMERAL = rf"[{_DIGIT}十拾][{_DIGIT}{_PLACE}]{{0,30}}(?:点[{_DIGIT}]{{1,12}}[万亿]{{0,2}}(?![十刻]))?"
_WRITTEN = re.compile(rf"(?P<sign>负|零下)?(?:(?P<whole>百|{_NUMERAL})分之)?(?P<numeral>{_NUMERAL})")
_IN_WORDS = re.compile(rf"[{_DIGIT}]{{2}}|[{_DIGIT}]{{2}}[{_PLACE}].*|[{_DIGIT}]点点")
_HAS_PLACES = re.compile(rf"[{_DIGIT}][{_PLACE}点]|十[{_DIGIT}万亿]|[{_DIGIT}]{{3}}")
_MEASURE = re.compile(
    "[多余]?(?:个|天|日|周|月|年|岁|小时|分钟|秒|元|块|角|毛|美元|欧元|折|件|位|名|人|次|遍|倍|份|张|本|只|条|辆|台|部|支|瓶|杯|盒|箱|包"
    "|袋|颗|棵|粒|朵|页|题|道|项|种|类|家|间|层|楼|号|级|批|组|套|双|笔|单|场|局|轮|步|度|米|公里|厘米|毫米|克|公斤|斤|吨|升|毫升|平方)"
)
_STATES = re.compile(
    r"(?:答案[是为]?|结果[是为]?|等于|共[有计是]?|总计|合计|只[有需要剩]|剩下?|需要?|期[是为]|最[多少])[:：\s]*\Z"
)
_LEADS_IN = re.compile(rf"(?:\A|[^{CHINESE}]|[是为有得到约第])\Z")
_NAMES_A_THING = re.compile(r"(?:星期|礼拜|周|[千万百])\Z")
_CHINESE = re.compile(f"[{CHINESE}]")
_AS_DIGITS = str.maketrans(f"{_DIGIT}拾佰仟", "001223456789123456789十百千")
_BELOW_WAN = "(?=0?[1-9])(?:0?[1-9]千)?(?:0?[1-9]百)?(?:0?[1-9]十)?(?:0?[1-9])?"
_BELOW_YI = f"(?=0?[1-9])(?:{_BELOW_WAN}万)?(?:{_BELOW_WAN})?"
_WELL_FORMED = re.compile(f"(?=[1-9])(?:{_BELOW_YI}亿)?(?:{_BELOW_YI})?")
_WITHOUT_ITS_PLACE = re.compile("([千百])[1-9](?=[万亿])")
"""一百五万 is short for 一百五十万."""
_LOOK_AROUND = 8


def numerals_from_last(text: str) -> Iterator[tuple[Decimal, str, bool]]:
    """Each numeral that states a number: its value, its text, and whether it is a percentage."""
    text = text.translate(_SIMPLIFIED)
    for match in reversed(list(_WRITTEN.finditer(text))):
        before = text[max(0, match.start() - _LOOK_AROUND) : match.start()]
        after = text[match.end() : match.end() + _LOOK_AROUND]
        if not (match["whole"] or _states_a_number(match["numeral"], before, after)):
            continue
        is_percent = match["whole"] == "百"
        value, whole = (
            _value_of(match["numeral"]),
            _value_of(match["whole"]) if match["whole"] and not is_percent else 1,
        )
        if value is not None and whole:
            yield (-value if match["sign"] else value) / whole, match[0], is_percent


def _states_a_number(numeral: str, before: str, after: str) -> bool:
    if _IN_WORDS.fullmatch(numeral) or _NAMES_A_THING.search(before):
        return False
    if _HAS_PLACES.match(numeral):
        return True
    ends_a_clause = not _CHINESE.match(after)
    if ends_a_clause and (_STATES.search(before) or _LEADS_IN.search(before)):
        # 一、 and 二、 number the lines of a list.
        return not (after.startswith("、") and not before.rpartition("\n")[2].strip())
    if not (measure := _MEASURE.match(after) or re.match(f"[分点](?![{CHINESE}])", after)):
        return False
    # 一个 and 一次 mostly mean "a", so 一 counts only where it is plainly the answer.
    is_the_whole_clause = not before.strip() and not _CHINESE.match(after, measure.end())
    return numeral != "一" or is_the_whole_clause or _STATES.search(before) is not None


def _value_of(numeral: str) -> Decimal | None:
    whole, _, decimals = numeral.translate(_AS_DIGITS).partition("点")
    fraction = decimals.rstrip("万亿")
    if not whole.isdecimal():
        whole = re.sub("(?<![1-9])十", "1十", whole.rstrip("0"))
        whole = _WITHOUT_ITS_PLACE.sub(lambda short: short[0] + {"千": "百", "百": "十"}[short[1]], whole)
        if not _WELL_FORMED.fullmatch(whole):
            return None
        whole = str(with_places(Decimal(whole[0]), whole[1:].replace("0", "零")))
    return with_places(Decimal(f"{whole}.{fraction}"), decimals[len(fraction) :])
