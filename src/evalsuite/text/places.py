"""Chinese places (十, 百, 千, 万, 亿), after digits or after Chinese numerals."""

from decimal import Decimal

from evalsuite.text.lazy import lazy_pattern

_PLACES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_AMOUNT_AND_PLACES = lazy_pattern(r"(零?[0-9]*)([^0-9零]*)")


def with_places(first: Decimal, places: str) -> Decimal:
    """1.5万, 3亿5000万 and 1万2千, or 1万2 for short. Each place multiplies all before it that is smaller."""
    parts, place = [first], 1
    for amount, names in _AMOUNT_AND_PLACES.findall(places):
        if amount:
            parts.append(Decimal(amount.lstrip("零")) * (place // 10 if len(amount) == 1 and not names else 1))
        for name in names:
            place, smaller = _PLACES[name], parts.pop()
            while parts and parts[-1] < place:
                smaller += parts.pop()
            parts.append(smaller * place)
    return sum(parts, Decimal(0))
