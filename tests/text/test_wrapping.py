import textwrap

import pytest
from hypothesis import given

from nmtserve.text.wrapping import wrapping_breaks
from tests.samples import any_text

ENGLISH = (
    "The ferry that leaves from Dover every morning was held in the harbour by Captain Ann Miller, who told "
    "The Times that the wind was too strong. Most of the passengers went back to London by train."
)
HINDI = "सुबह चलने वाली नाव को तेज़ हवा के कारण बंदरगाह में ही रोक दिया गया और ज़्यादातर यात्री रेलगाड़ी से अपने घर वापस चले गए।"
ARABIC = "بقيت السفينة التي تغادر كل صباح في الميناء بسبب الرياح القوية وعاد معظم الركاب إلى بيوتهم بالقطار في المساء."
CHINESE = "每天早上开出的渡轮因为风太大而留在了港口所以大多数乘客只好在当天晚上坐火车回到他们自己的家里去休息。"


@pytest.mark.parametrize(
    ("text", "width"), [*((ENGLISH, width) for width in (40, 47, 60, 72)), (HINDI, 50), (ARABIC, 45), (CHINESE, 20)]
)
@pytest.mark.parametrize("line_break", ["\n", "\r\n", " \n  "])
def test_wrapped_prose_runs_on(text, width, line_break):
    lines = textwrap.wrap(text, width)
    wrapped = line_break.join(lines)
    unfinished = sum(not line.endswith(".") for line in lines[:-1])
    assert [wrapped[start:end] for start, end in wrapping_breaks(wrapped)] == [line_break] * unfinished
    assert unfinished > 0


@pytest.mark.parametrize(
    "text",
    [
        "Packing list\nsocks\nshoes\na warm coat",
        "You will need:\nflour\nsugar.",
        "Bring these\n- a torch\n- a map.",
        "Choose one\na) the red one\nb) the blue one.",
        "the shop is shut\nthe bank is open.",
        "The shop is shut.\nthe bank is open.",
        "Storm closes the harbour for a second day running\nNo ferry will sail today.",
        "Hi Sam,\nThe parcel is here.",
        "The first line\n\ngoes on after a blank one.",
        "Name\tage\nann\tforty.",
        "购物清单\n牛奶\n鸡蛋和面包。",
    ],
)
def test_other_lines_stay_apart(text):
    assert list(wrapping_breaks(text)) == []


@given(any_text)
def test_breaks_are_whitespace_in_order(text):
    position = 0
    for start, end in wrapping_breaks(text):
        assert position < start and text[start:end].strip(" ") in ("\n", "\r\n", "\r")
        position = end
