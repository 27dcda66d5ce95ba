"""Seeded properties of reading text, numbers and lists, and the spellings that people use."""

import json
from decimal import Decimal
from fractions import Fraction

import cn2an
import pytest
from conftest import tries
from hypothesis import given, settings
from hypothesis import strategies as st

from evalsuite.text.chinese_numerals import numerals_from_last
from evalsuite.text.lists import split_list
from evalsuite.text.numbers import last_number, whole_number
from evalsuite.text.phrases import Edges
from evalsuite.text.reading import Reading
from evalsuite.text.thinking import split_thinking

WORDS = [
    "A",
    "OR",
    "can't",
    "Answer",
    "e-mail",
    "5",
    "15",
    "5.5",
    "2,500",
    "25.00",
    "25",
    "days",
    "天",
    "保证",
    '"sale"',
]
SENTENCES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6)
NOISE = st.text("ab15 .,，。*_`[]()&;#<>\\'’天ａ５\u200b\n-", max_size=24)
LOOKS = [
    lambda word: word,
    lambda word: "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in word),
    lambda word: word.replace("'", "’").replace('"', "“").replace("-", "\u2011"),
    "\u200b".join,
    lambda word: "".join(f"&#x{ord(c):x};" if not c.isalnum() else c for c in word),
    lambda word: word.replace("-", "\\-").replace(".", "\\."),
    lambda word: f"{word[0]}**{word[1:]}**" if word[1:].isalnum() else word,
    *(form.format for form in ("**{}**", "*{}*", "_{}_", "`{}`", "[{}](//x.io)", "<b>{}</b>")),
]
GAPS = [" ", "  ", "\n", "\u00a0", "\u3000", " \r\n "]


def finds(wanted, answer, edges, literal=False):
    return Reading(answer).has(wanted, edges, literal)


@settings(max_examples=tries(1500))
@given(SENTENCES, SENTENCES.map(lambda words: " ".join(words[:2])), st.sampled_from(Edges), st.randoms())
def test_dressing_an_answer_never_changes_a_mention(words, wanted, edges, chance):
    dressed = "".join(chance.choice(LOOKS)(word) + chance.choice(GAPS) for word in words)
    assert finds(wanted, dressed, edges) == finds(wanted, " ".join(words) + " ", edges)


@settings(max_examples=tries(1500))
@given(NOISE.map(lambda text: text[:3]).filter(str.strip), NOISE, st.booleans())
def test_what_is_found_as_wanted_is_found_as_forbidden(wanted, answer, literal):
    for edges in (Edges.WANTED, Edges.WHOLE_WORD):
        assert finds(wanted, answer, Edges.ANYTHING, literal) >= finds(wanted, answer, edges, literal)


@settings(max_examples=tries(500))
@given(NOISE.map(lambda text: text[:3]).filter(str.strip), NOISE)
def test_literal_finds_only_what_is_there(wanted, answer):
    assert finds(wanted, answer, Edges.ANYTHING, literal=True) == (wanted in answer)
    assert finds(wanted, answer, Edges.ANYTHING) >= (wanted in answer)


@given(SENTENCES, st.sampled_from(LOOKS), st.integers(0, 300))
def test_a_match_is_traced_to_the_words_that_gave_it(words, look, times):
    before = " ".join(map(look, words)) * times + " "
    match = Reading(f"{before}Ｚｅｂ\u200bra and more").find("zebra", Edges.WANTED)
    assert match.span() == (len(before), len(before) + 6)


@settings(max_examples=tries(500))
@given(st.text() | st.text('<>/think`{}":0123万千点分之一二十\\boxedfrac%.,*[]①、\n', max_size=30))
def test_any_text_can_be_read(text):
    if reply := split_thinking(text):
        assert text.endswith(reply.answer or "")
    assert (number := last_number(text)) is None or number.value.is_finite()
    assert (number := whole_number(text)) is None or number.value == last_number(number.written).value
    assert all(item != "" for item in split_list(text)) or "[" in text


def european(number):
    return f"{number:,f}".translate(str.maketrans(",.", ".,"))


AMOUNTS = st.decimals(-(10**9), 10**9, places=2)
COUNTS = st.integers(2, 10**12)
PARTS = st.tuples(st.integers(1, 999), st.sampled_from([2, 4, 5, 8, 100]))
WRITTEN = st.one_of(
    *(
        AMOUNTS.map(lambda n, write=write: (n, write(n)))
        for write in (
            "{:f}".format,
            "{:,f}".format,
            european,
            lambda n: f"{n:f}".replace("-", "−").replace(".", ","),
            lambda n: f"{n:,f}".replace(",", "{,}"),
            lambda n: f"{n:,f}".replace(",", "\u202f"),
            lambda n: LOOKS[1](f"{n:,f}"),
            lambda n: f"{n / 10**4:f}万",
            lambda n: f"{n / 10**8:f} 亿",
            lambda n: f"{n / 10**6:f} million",
        )
    ),
    COUNTS.map(lambda n: (n, cn2an.an2cn(n))),
    COUNTS.map(lambda n: (n, cn2an.an2cn(n, "up"))),
    st.tuples(st.integers(1, 99), st.integers(1, 9999), st.integers(1, 9)).map(
        lambda n: (n[0] * 10**8 + n[1] * 10**4 + n[2] * 1000, "{}亿{}万{}千".format(*n))
    ),
    *(PARTS.map(lambda n, form=form: (Fraction(*n), form.format(*n))) for form in ("{}/{}", "\\frac{{{}}}{{{}}}")),
)


@settings(max_examples=tries(1000))
@given(WRITTEN, st.sampled_from(["{}", "答案是{}。", "共{}元【2】", "So **{}** [1].", "\\boxed{{{}}}, after 3 steps"]))
def test_a_number_reads_back_as_itself(written, sentence):
    value, text = written
    assert Fraction(last_number(sentence.format(text)).value) == Fraction(value)
    assert Fraction(whole_number(text).value) == Fraction(value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1万2", "12000"),
        ("1万零5", "10005"),
        ("1.5万亿", "1.5e12"),
        ("一点五万", "15000"),
        ("2 1/2 cups", "2.5"),
        ("1½", "1.5"),
        ("四分之三", "0.75"),
        ("零下三度", "-3"),
        (r"1.5 \times 10^{3}", "1500"),
        (r"\[18\]", "18"),
        (r"\boxed{\frac{1}{2}} of 3", "0.5"),
        (r"\boxed{B}, so 3", "3"),
        ("**1.5**万", "15000"),
        ("42.", "42"),
        ("2*3*4", "4"),
        ("2-3", "3"),
        ("1,2,3", "3"),
        ("0,125", "0.125"),
        ("on 3/4/2026", "2026"),
        ("5千克", "5"),
        ("5 m^2", "5"),
        ("30 days, see [terms](https://example.com/7)", "30"),
        ("三十天【2】", "30"),
        ("[2]", "2"),
        ("6乘7，答案是【42】", "42"),
        ("42 [citation:3] ([1](http://a.com/3))", "42"),
        ("2025/2026", "2026"),
        ("10多万", "100000"),
        ("3万能胶", "3"),
        ("一共三个，十分抱歉", "3"),
        ("两天", "2"),
        ("答案是一", "1"),
        *(
            (text, None)
            for text in ("一共", "请再试一次", "这是一个问题", "千万不要", "万一", "星期三", "四川", "统一", "一两个")
        ),
    ],
)
def test_a_spelling(text, value):
    number = last_number(text)
    assert (number and number.value) == (value and Decimal(value))


ITEMS = st.lists(
    st.sampled_from(["保证", "30 days", "can't", "1.5 kg", "a, b", "and/or", "-5", "[X]"]), min_size=2, max_size=4
)
LISTINGS = [
    *(mark.join for mark in ("\n", "\r\n", "; ", "；", "、")),
    json.dumps,
    repr,
    lambda items: repr(tuple(items)),
    lambda items: f"[{' '.join(map(repr, items))}]",
    lambda items: f"array({items!r}, dtype='<U7')",
    *(
        lambda items, form=form: "\n".join(form.format(item, n) for n, item in enumerate(items, 1))
        for form in ("• {0}", "- {0}", "* {0}", "{1}. {0}", "{1}) {0}", "（{1}）{0}")
    ),
]


@settings(max_examples=tries(500))
@given(ITEMS, st.sampled_from(LISTINGS))
def test_a_list_reads_back_however_it_is_written(items, write):
    assert split_list(write(items)) == items


@pytest.mark.parametrize(
    ("text", "separator", "items"),
    [
        ("1、保证\n2、一定", None, ["保证", "一定"]),
        ("1.30天\n2.发票", None, ["30天", "发票"]),
        ("①保证②一定", None, ["保证", "一定"]),
        ("1、2、3", None, ["1", "2", "3"]),
        ("1.5 kg\n2.5 kg", None, ["1.5 kg", "2.5 kg"]),
        ("10. Mai\n11. Mai", None, ["10. Mai", "11. Mai"]),
        ("1. a\n3. b", None, ["a", "b"]),
        *(
            (text, None, ["保证", "一定"])
            for text in (
                *("“保证”、“一定”", "「保证」「一定」", "（1）保证（2）一定", "1.保证2.一定", "A. 保证\nB. 一定"),
                *(
                    "保证、一定。",
                    "*保证\n*一定",
                    "•保证 •一定",
                    "保证\t一定",
                    "['保证' nan '一定']",
                    "[['保证' '一定']]",
                ),
            )
        ),
        ("[REDACTED]", None, ["[REDACTED]"]),
        ("[a; b]", None, ["a", "b"]),
        ("[a, b]", ",", ["a", "b"]),
        ("a; b，c\nd", ",", ["a; b", "c", "d"]),
        ("、", None, ["、"]),
    ],
)
def test_a_typed_list(text, separator, items):
    assert split_list(text, separator) == items


@pytest.mark.parametrize(
    ("text", "value"), [("一百五万", 1_500_000), ("两千三亿", 2300e8), ("一亿五", 1.5e8), ("一百零五万", 1_050_000)]
)
def test_a_numeral_may_leave_out_its_last_place(text, value):
    assert next(numerals_from_last(f"预算{text}元"))[0] == value
