import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.documents.subtitles.lines import BOUNDARY, columns, share_out, wrap
from nmtserve.documents.subtitles.srt import TAG
from nmtserve.record.blocks import read_blocks
from tests.documents.files import segments, shout, translated


def srt(*cues, step=2):
    """Return an SRT file in which a cue starts every `step` seconds, and lasts 1.9."""
    text = "\ufeff"
    for index, cue in enumerate(cues):
        start = step * index
        text += f"{index + 7}\n00:00:{start:02},000 --> 00:00:{start + 1:02},900\n{cue}\n\n"
    return text.replace("\n", "\r\n").encode()


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (
            srt("<i>I said that</i>", "{\\an8}we would\nnot go.", "Fine."),
            ["I said that <!--0-->we would not go.", "Fine."],
        ),
        (srt("- Where?\n- At the", "old mill."), ["Where?", "At the <!--0-->old mill."]),
        (srt("ANN: Ask Mr.", "Lee <b>now</b>."), ['Ask Mr. <!--0-->Lee <g id="1">now</g>.']),
        (srt("we waited and", "nobody came", step=9), ["we waited and", "nobody came"]),
        (srt("[door closes]", "who is it", "", "♪ ♪"), ["[door closes]", "who is it"]),
    ],
)
def test_sentences(data, expected):
    assert segments(data, "srt") == expected


def test_a_sentence_is_shared_out_again_in_lines_that_can_be_read():
    long = "dass wir heute Abend ganz sicher nicht mehr hingehen würden."
    translations = {"I said that <!--0-->we would not go.": f"Ich sagte<!--0-->, {long}"}
    result = translated(srt("<i>I said that</i>", "we would not go."), "srt", translations)
    assert result == srt("<i>Ich sagte,</i>", "dass wir heute Abend ganz sicher\nnicht mehr hingehen würden.")


def test_webvtt_keeps_all_but_its_speech():
    head = (
        "WEBVTT\n\nNOTE a note\n\nSTYLE\n::cue {{ color: red }}\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Ann>"
    )
    form = head + "{}\n\n00:02.000 --> 00:03.000\n<v Ann>{}</v>\n\n00:03.000 --> 00:04.000\n<v Bo>{}\n"
    data = form.format("salt &amp;", "pepper", "yes").encode()
    assert segments(data, "vtt") == ["salt &amp; <!--0-->pepper", "yes"]
    assert translated(data, "vtt") == form.format("SALT &amp;", "PEPPER", "YES").encode()


def test_ass_keeps_all_but_its_speech():
    line = "{}: 0,0:00:0{}.00,0:00:0{}.90,main,ann,0,0,0,,{}\n"
    kept = line.format("Comment", 3, 3, "a remark") + line.format("Dialogue", 4, 4, "{\\p1}m 0 0 l 9 9")

    def script(first, second):
        speech = line.format("Dialogue", 1, 1, first) + line.format("Dialogue", 2, 2, second)
        return f"[Script Info]\nTitle: a film\n[Events]\n{speech}{kept}".encode()

    data = script("{\\pos(1,2)}well, it is", "{\\i1}very{\\i0}\\Nlate.")
    assert segments(data, "ass") == ['well, it is <!--0--><g id="1">very</g> late.']
    assert translated(data, "ass") == script("{\\pos(1,2)}WELL, IT IS", "{\\i1}VERY{\\i0} LATE.")


def webvtt(*cues):
    blocks = [f"00:{index:02}.000 --> 00:{index + 1:02}.000 align:start\n{cue}\n" for index, cue in enumerate(cues)]
    return "\n".join(["WEBVTT\n", *blocks]).encode()


@pytest.mark.parametrize("file_format", ["srt", "vtt"])
@pytest.mark.parametrize("cue", [" \n{}", "\t\n \n{}\n ", "\xa0\n{}"])
def test_lines_of_spaces_are_part_of_their_cue(file_format, cue):
    write = srt if file_format == "srt" else webvtt
    assert translated(write(cue.format("go."), "now."), file_format) == write(cue.format("GO."), "NOW.")


def test_a_line_of_spaces_between_blocks_still_divides_them():
    data = b"WEBVTT\n \n00:01.000 --> 00:02.000\nGo.\n \nNOTE so\n \n00:02.000 --> 00:03.000\nOn.\n \nend\n"
    assert segments(data + b"00:03.000 --> 00:04.000\nNow.\n", "vtt") == ["Go.", "On.", "Now."]


def test_youtubes_rolling_lines_are_translated_once_and_their_times_keep_their_order():
    def captions(first, second):
        plain_first, plain_second = (TAG.sub("", line) for line in (first, second))
        return webvtt(f" \n{first}", f"{plain_first}\n ", f"{plain_first}\n{second}", f"{plain_second}\n ")

    data = captions("we<00:00.300><c> have</c><00:00.600><c> seen</c>", "the<00:02.500><c> house</c>")
    result = translated(data, "vtt", {"we have seen <!--0-->the house": "wir haben <!--0-->das Haus gesehen"})
    assert result == captions("wir<00:00.300><00:00.600><c> haben</c>", "das<00:02.500><c> Haus</c> gesehen")


@pytest.mark.parametrize(
    ("cue", "translation", "expected"),
    [
        ("of <00:00.500>course", "klar", "klar<00:00.500>"),
        ("<00:00.100>good <00:00.500>day", "你好", "<00:00.100>你<00:00.500>好"),
        ("&gt;&gt;<00:00.100><c> yes</c>", "ja", "&gt;&gt;<00:00.100><c> ja</c>"),
    ],
)
def test_no_time_of_a_word_is_lost(cue, translation, expected):
    assert translated(webvtt(cue), "vtt", lambda _: translation) == webvtt(expected)


@given(
    st.lists(st.sampled_from(["", "."]), min_size=2, max_size=20), st.integers(2, 4), st.sampled_from(["srt", "vtt"])
)
def test_rolling_captions_of_any_height(endings, height, file_format):
    def captions(lines):
        cues = ["\n".join(lines[max(0, end - height) : end]) for end in range(1, len(lines) + 1)]
        return srt(*cues) if file_format == "srt" else webvtt(*cues)

    lines = [f"this is line {number} of a talk that has rather long lines{end}" for number, end in enumerate(endings)]
    data = captions(lines)
    said = " ".join(dict.fromkeys(segments(data, file_format)))
    assert re.sub("<!--.-->", "", said) == " ".join(lines)
    result = translated(data, file_format)
    assert result == captions([shout(line) for line in lines])

    # A second run cuts the source and the output alike.
    source_blocks, output_blocks = (read_blocks(file, file_format).blocks for file in (data, result))
    assert "".join(block.text for block in source_blocks) == data.decode("utf-8-sig")
    assert [block.line for block in source_blocks] == [block.line for block in output_blocks]


def without_spaces(text):
    return "".join(text.split())


words = st.lists(st.sampled_from(["ja ", "Donaudampfschiff ", "gut, ", "你好", "。", "<i>so</i> ", "नमस्ते ", BOUNDARY]))


@given(words)
def test_no_cue_is_left_empty_and_no_word_is_lost(words):
    text = "Also " + "".join(words)
    cues = text.count(BOUNDARY) + 1
    shares = share_out(text, cues, TAG)
    assert len(shares) == cues
    assert all(shares)
    assert without_spaces("".join(shares)).startswith(without_spaces(text.replace(BOUNDARY, "")))


def test_lines_of_chinese_are_half_as_long_and_start_with_no_punctuation():
    lines = wrap("我们今天晚上肯定不会再去，那里实在是太远了而且很冷。", TAG)
    assert len(lines) == 2
    assert max(map(columns, lines)) <= 42
    assert lines[1][0] not in "，。"


@pytest.mark.timeout(20)
def test_a_whole_transcript_in_one_cue_is_wrapped_in_good_time():
    text = " ".join(["door"] * 80_000)
    lines = wrap(text, TAG)
    assert " ".join(lines) == text
    assert max(map(columns, lines)) <= 46
