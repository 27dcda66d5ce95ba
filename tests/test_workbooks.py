"""Workbooks as teams keep them: Chinese headers, a sheet for each topic, notes, and conversations as rows."""

import io

import openpyxl
import pytest

ASKED = ["编号", "用户问题", "必须包含", "机器人回答"]
NOTES = [["填写说明"], ["问题", "顾客会问的话"], ["必须包含", "回答里要有的词"]]


def workbook(sheets, merged=(), hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for title, cells in merged:
        book[title].merge_cells(cells)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def recorded(entry, **more):
    return {"target": "recorded", "samples": [entry], **more}


def codes(outcome):
    return [warning["code"] for warning in outcome.json["warnings"]]


@pytest.mark.parametrize(
    "header",
    [
        "编号,问题,必须包含,实际回答",
        "用例编号,提问（必填）,*关键词：,机器人回答",
        " 编 号 ,输入,必须包含(用；分开),实际回答",
    ],
)
def test_chinese_headers_give_what_english_ones_do(project, header):
    rows = "\na,能退吗,7天；小票,7天内凭小票\nb,多久,3天,很快\n"
    project.write("a.csv", "id,input,must_mention,output" + rows)
    project.write("b.csv", header + rows)
    english, chinese = (project.run(recorded(name), code=1).records for name in ("a.csv", "b.csv"))
    assert [record | {"source": ""} for record in chinese] == [record | {"source": ""} for record in english]


def test_a_table_that_a_suite_already_read_keeps_its_meaning(project):
    project.write("a.csv", "问题,关键词,实际回答\n你好,无关,好\n")
    suite = recorded("a.csv", checks=[{"equals": {"field": "{{ 实际回答 }}", "value": "好"}}])
    assert list(project.run(suite, code=0).records[0]["checks"][0].values())[:2] == ["equals", "pass"]
    assert len(project.run(suite | {"language": "zh"}).records[0]["checks"]) == 2
    project.write("a.csv", "input,关键词,output\n你好,无关,好\n")
    outcome = project.run(recorded("a.csv", checks=["non_empty"]), "--language", "zh", code=0)
    assert "language: zh" in outcome.json["warnings"][0]["fix"]


def test_english_under_chinese_headers_is_no_sample(project):
    project.write("a.csv", "编号,问题,必须包含,实际回答\nid,input,must_mention,output\na,q,好,好\n")
    for language in ("en", "zh"):
        assert project.run(recorded("a.csv", language=language)).statuses == {"a": "pass"}


def test_two_columns_of_one_list_are_joined_and_two_questions_are_refused(project):
    project.write("a.csv", "问题,标签,分类,禁用词,禁止包含,实际回答\nq,急,退款,保证,一定,一定\n")
    (record,) = project.run(recorded("a.csv"), code=1).records
    assert (record["tags"], record["must_not_mention"]) == (["急", "退款"], ["保证", "一定"])
    project.write("a.csv", "问题,用户问题,必须包含,实际回答\nq,r,好,好\n")
    assert "both mean `input`" in project.run(code=2).err


@pytest.mark.parametrize(
    ("header", "meant"), [("关键字", "关键词"), ("禁止出现", "禁止包含"), ("评分准则", "评分标准")]
)
def test_a_header_that_nearly_names_a_check_is_refused(project, header, meant):
    project.write("a.csv", f"问题,{header},实际回答\nq,好,坏\n")
    assert meant in project.run(recorded("a.csv", checks=["non_empty"]), code=2).err


TOPICS = {
    "说明": NOTES,
    "退款": [["退款用例"], ASKED, [1, "能退吗", "7天", "7天内"], [2, "多久", "3天", "很快"]],
    "修改地址": [["用例编号", "问题", "关键词", "实际回答"], [1, "能改吗", "可以", "可以"]],
    "修订记录": [["编号", "日期", "内容"], [1, "3月", "新增"], [2, "4月", "修改"]],
}


def test_all_sheets_are_read_and_tagged_and_only_repeated_ids_name_theirs(project):
    project.write("a.xlsx", workbook(TOPICS))
    outcome = project.run(recorded({"file": "a.xlsx", "sheets": "all"}), "--strict", code=1)
    assert outcome.statuses == {"退款/1": "pass", "2": "fail", "修改地址/1": "pass"}
    assert (outcome.trials["2"]["tags"], outcome.trials["2"]["source"]) == (["退款"], "a.xlsx:退款!A4")
    shown = project.call("validate", "suite.yaml").out
    assert "关键词    →  must_mention" in shown
    assert "Not read: a.xlsx [说明], a.xlsx [修订记录]" in shown
    assert project.run(recorded({"file": "a.xlsx", "sheets": ["修改地址"]}), "--strict").statuses == {"1": "pass"}
    assert "Did you mean `退款`" in project.run(recorded({"file": "a.xlsx", "sheets": ["退款单"]}), code=2).err


def test_a_sheet_of_samples_is_never_left_out_in_silence(project):
    odd = {"会员": [["顾客原话", "要点"], ["积分", "有"]], "旧": [ASKED, [9, "q", "a", "a"]]}
    project.write("a.xlsx", workbook(TOPICS | odd, hidden=["旧"]))
    messages = [w["message"] for w in project.run(recorded({"file": "a.xlsx", "sheets": "all"})).json["warnings"]]
    assert ["会员" in messages[0], "hidden" in messages[1]] == [True, True]
    (warning,) = project.run(recorded("a.xlsx")).json["warnings"]
    assert warning["message"] == "Only the sheet `退款` is read, but there are samples in 修改地址 too."


def test_an_english_sheet_comes_first_unless_the_suite_is_chinese(project):
    project.write("a.xlsx", workbook(TOPICS | {"en": [["id", "must_mention", "output"], ["e", "a", "a"]]}))
    assert list(project.run(recorded("a.xlsx")).statuses) == ["e"]
    assert list(project.run(recorded("a.xlsx", language="zh")).statuses) == ["1", "2"]


@pytest.mark.parametrize("target", ["recorded", {"python": "agent.py:answer"}])
def test_unknown_headers_are_said_to_be_that(project, target):
    project.write("agent.py", "def answer(text): return text")
    project.write("a.xlsx", workbook({"Sheet1": [["客服组维护"]], "用例": [["顾客原话", "要点"], *[["q", "a"]] * 9]}))
    err = project.run({"target": target, "samples": "a.xlsx"}, code=2).err
    assert err.startswith(
        "a.xlsx:用例!A1: None of the headers in a.xlsx [用例] is one that evalsuite knows: 顾客原话, 要点."
    )
    assert "\n\n" not in err


def test_a_bad_cell_is_named_under_a_chinese_header(project):
    project.write("agent.py", "def answer(text): return text")
    project.write("a.xlsx", workbook({"用例": [["编号", "必须包含", "问题"], [1, "a", "a"], [2, "a", None]]}))
    assert "用例!C3" in project.run({"target": {"python": "agent.py:answer"}, "samples": "a.xlsx"}, code=2).err


CHATS = [
    ["会话", "分类", "问题", "必须包含", "实际回答"],
    ["c1", "退款", "我叫小王", None, "你好"],
    [None, None, "我叫什么", "小王", "小王"],
    ["c2", "物流", "到哪了", "上海", "北京"],
    ["c1", None, "再见", "再见", "再见"],
]


def test_rows_are_turns_in_the_sheets_that_have_the_column(project):
    project.write("a.xlsx", workbook({"单轮": [ASKED, [1, "q", "a", "a"]], "多轮": CHATS}, [("多轮", "A2:A3")]))
    entry = {"file": "a.xlsx", "sheets": "all", "conversation": "会话"}
    outcome = project.run(recorded(entry), code=1)
    assert outcome.statuses == {"1": "pass", "c1": "pass", "c2": "fail"}
    chat = outcome.trials["c1"]
    assert (chat["turn_inputs"], chat["tags"]) == (["我叫小王", "我叫什么", "再见"], ["退款", "多轮"])
    assert [check["turn"] for check in chat["checks"]] == [2, 3]
    assert "Did you mean `会话`" in project.run(recorded(entry | {"conversation": "会话号"}), code=2).err


def test_a_filter_takes_a_conversation_whole_and_an_answer_is_no_part_of_its_fingerprint(project):
    entry = {"file": "a.xlsx", "conversation": "会话", "where": {"分类": "退款"}}
    project.write("a.xlsx", workbook({"多轮": CHATS}))
    (before,) = project.run(recorded(entry), code=0).records
    project.write("a.xlsx", workbook({"多轮": [*CHATS[:-1], [*CHATS[-1][:-1], "走好"]]}))
    (after,) = project.run(recorded(entry), code=1).records
    assert (len(before["turns"]), before["fingerprint"]) == (3, after["fingerprint"])


def test_a_live_conversation_remembers_and_its_faults_name_their_cells(project):
    project.write("agent.py", "def answer(text, harness): return str(harness.history) + text")
    suite = {"target": {"python": "agent.py:answer"}, "samples": [{"file": "a.xlsx", "conversation": "会话"}]}
    project.write("a.xlsx", workbook({"多轮": CHATS}))
    assert project.run(suite).statuses == {"c1": "pass", "c2": "fail"}
    project.write("a.xlsx", workbook({"多轮": [CHATS[0], CHATS[2], CHATS[1], [None, None, None, "好"]]}))
    err = project.run(code=2).err
    assert "多轮!A2: `会话` is blank here" in err
    assert "多轮!C4: Turn 2 of `c1` has no `input`" in err


def test_an_error_is_not_buried_among_warnings(project):
    for number in range(35):
        project.write(
            f"{number}.xlsx", workbook({f"s{number}": [ASKED, [number, "q", "a", "a"]], "t": [ASKED, [0] * 4]})
        )
    err = project.run({"target": "recorded", "samples": "*.xlsx", "checks": ["non_emty"]}, code=2).err
    assert "non_emty" in err.splitlines()[0]
    assert err.count("warning:") == 3
    assert "Errors to fix: 1" in err.splitlines()[-1]


def test_a_cell_or_a_title_does_not_make_notes_of_samples(project):
    sheets = {"Cases": [["input", "topic"], ["bad", "status"]], "Old": [["input", "topic"], ["good", "x"]]}
    project.write("a.xlsx", workbook(sheets))
    assert project.run(recorded({"file": "a.xlsx"}, checks=[{"formula": "{{ input == 'good' }}"}])).code == 1
    sheets = {
        "退款": TOPICS["退款"],
        "运费说明": [["顾客原话", "要点"], ["q", "a"]],
        "咨询": [["内容"], ["在吗"], ["几点？"]],
    }
    project.write("a.xlsx", workbook(sheets))
    assert codes(project.run(recorded({"file": "a.xlsx", "sheets": "all"}))) == ["unread-sheet"] * 2


def test_a_sheet_that_loses_its_check_draws_warnings(project):
    sheets = {
        name: [["问题", column, "实际回答"], [name, "好", "坏"]] for name, column in (("甲", "要点"), ("乙", "得分点"))
    }
    project.write("a.xlsx", workbook(sheets))
    entry = {"file": "a.xlsx", "sheets": "all", "fields": {"must_mention": "要点"}}
    assert codes(project.run(recorded(entry, checks=["non_empty"], language="zh"))) == [
        "absent-column",
        "no-expectation",
    ]


def test_a_second_header_with_other_columns_is_refused(project):
    project.write("a.csv", "问题,必须包含,实际回答\nq,7天,7天\n问题,禁止包含,实际回答\nr,保证,我保证\n")
    assert "a.csv:3" in project.run(recorded("a.csv"), code=2).err


def test_a_list_with_commas_that_fails_says_so(project):
    project.write("a.csv", "id,must_mention,output\na,退货，7天,7天内可以退货\n")
    assert "put ; between" in project.run(recorded("a.csv"), code=1).checks("a")["must_mention"]["reason"]
