"""Addresses within a page. `web/address.js` reads them."""

from urllib.parse import quote, urlencode

from evalsuite.records.findings import Histogram


def trial_link(sample_id: str, trial: int = 0) -> str:
    return f"#trial={quote(sample_id, safe='')}/{trial}"


def list_link(filters: dict[str, str] | None = None, **more: object) -> str:
    """`total` is how many such trials the run has, so that a page that holds fewer can say so."""
    given = {key: value for key, value in ((filters or {}) | more).items() if value is not None}
    return "#" + urlencode(given, quote_via=quote)


def bin_link(measure: str, spread: Histogram, number: int) -> str:
    low, high = spread.edge(number), spread.edge(number + 1) if number + 1 < len(spread.counts) else None
    return list_link(within=measure, low=low, high=high, sort=f"-{measure}", total=spread.counts[number])
