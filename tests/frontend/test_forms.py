from urllib.parse import parse_qsl, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmtserve.contract.errors import InvalidInput
from nmtserve_frontend.api.forms import SLICE_BYTES, multipart_fields, unquote, urlencoded_fields


@given(st.lists(st.sampled_from([*"a=&+%", "%41", "%zz", "%C3%A9", "é"])).map("".join))
def test_a_form_reads_as_by_the_standard_library(form):
    fields = [(name, decode()) for name, decode in urlencoded_fields(form.encode())]
    assert fields == parse_qsl(form, keep_blank_values=True)


@pytest.mark.parametrize("shift", range(7))
def test_no_escape_is_cut_between_slices(shift):
    text = "a" * shift + "é%" * (SLICE_BYTES // 4)
    assert unquote(quote_plus(text).encode()) == text


MULTIPART_FRAGMENTS = [
    b"--b",
    b"--b--",
    b"\r\n",
    b"\r\n\r\n",
    b"Content-Disposition: form-data; name=q",
    b"Content-Type: a; charset=",
    b"utf-7",
    b"\xff",
    b'"',
    b";",
    b":",
]


@given(st.lists(st.sampled_from(MULTIPART_FRAGMENTS)).map(b"".join))
def test_damaged_multipart_data_is_read_or_refused(data):
    try:
        for name, decode in multipart_fields(b"--b\r\n" + data, "multipart/form-data; boundary=b"):
            assert (name + decode()).encode() is not None  # a lone surrogate would raise
    except InvalidInput as error:
        assert "form" in str(error)
