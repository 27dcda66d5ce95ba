"""One plain sentence for each statistic."""

from evalsuite.i18n import has_wording, say
from evalsuite.records.slo import CHECK_METRIC, LABEL_FIGURE, REPEAT_METRIC, SIGNAL_METRIC, STATUS_METRIC, TAG_METRIC


def explain(metric: str) -> str:
    if streak := REPEAT_METRIC.fullmatch(metric):
        return say("explain.all-pass" if streak[1] == "^" else "explain.any-passes", k=streak[2])
    if signal := SIGNAL_METRIC.fullmatch(metric):
        what, figure = say(f"explain.of.{signal[1]}"), signal[2]
        if figure[0] == "p":
            return say("explain.percentile", what=what, share=figure[1:])
        return say(f"explain.figure.{figure}", what=what)
    if status := STATUS_METRIC.fullmatch(metric):
        return say("explain.status", status=status[1])
    if part := CHECK_METRIC.fullmatch(metric) or TAG_METRIC.fullmatch(metric):
        return explain(part[2])
    if figure := LABEL_FIGURE.fullmatch(metric.partition(".")[2]):
        meaning = say(f"explain.labels.{figure[1] or figure[2]}")
        return meaning + say("explain.labels.mean") if figure[2] and not figure[3] else meaning
    return say(f"explain.{metric}") if has_wording(f"explain.{metric}") else ""
