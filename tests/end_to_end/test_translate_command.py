import subprocess

import pytest

from nmtserve.client import Client
from nmtserve.contract.errors import Unavailable
from tests.servers import CLEAN_ENVIRONMENT, NMTSERVE, Server, triton_flags, wait_for


def run(url, *arguments, data=b""):
    command = [*NMTSERVE, "translate", "--url", url, "--to", "de", *arguments]
    return subprocess.run(command, input=data, capture_output=True, env=CLEAN_ENVIRONMENT, timeout=120)


def test_lines_keep_their_order_and_their_ends(server):
    numbers = "".join(f"{number}\r\n" for number in range(30_000))
    result = run(server.url, data=f"\ufeffThe door\r\n\r\n{numbers}  The window".encode())
    door, window = server.translate("The door"), server.translate("The window")
    assert (result.stdout.decode(), result.stderr) == (f"{door}\r\n\r\n{numbers}  {window}", b"")


def test_a_line_is_answered_before_the_input_ends(server):
    command = [*NMTSERVE, "translate", "--url", server.url, "--to", "fr"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"The door\n")
        assert process.stdout.readline().decode() == server.translate("The door", target="fr") + "\n"


@pytest.mark.parametrize("flags", [(), ("--split-lines",), ("--no-split-lines",)])
def test_wrapped_lines_are_treated_as_by_the_api_wherever_a_chunk_ends(server, tmp_path, flags):
    paragraph = "The old ferry was held\r\nup by a storm and did not\r\nsail.\r\nthe cat\r\nthe dog\r\n\r\n"
    (tmp_path / "text").write_bytes(paragraph.encode() * 1000)
    expected = server.translate(paragraph, split_lines="no" not in flags[0] if flags else None)
    assert run(server.url, tmp_path / "text", *flags).stdout.decode() == expected * 1000
    assert run(server.url, *flags, data=paragraph.encode() * 1000).stdout.decode() == expected * 1000


def test_an_html_file(server, tmp_path):
    (tmp_path / "page.HTML").write_text("<p\n class=a>The <b>door</b></p>\n")
    assert run(server.url, tmp_path / "page.HTML", "-o", tmp_path / "out.html").returncode == 0
    assert (tmp_path / "out.html").read_text() == server.translate((tmp_path / "page.HTML").read_text(), format="html")


@pytest.mark.parametrize(
    ("arguments", "data", "cause"),
    [((), b"1\n" * 50_000 + b"caf\xe9\n", "Line 50001 is not UTF-8"), (("--from", "ja"), b"a", "en-de")],
    ids=["encoding", "pair"],
)
def test_a_failure_gets_one_line_and_leaves_the_old_output(server, tmp_path, arguments, data, cause):
    (output := tmp_path / "out.txt").write_text("old")
    result = run(server.url, "-o", output, *arguments, data=data)
    [line] = result.stderr.decode().splitlines()
    assert result.returncode == 1 and cause in line
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "old")]


def test_no_server(ports, monkeypatch):
    monkeypatch.setattr("nmtserve.client.PATIENCE_SECONDS", 0.5)
    with pytest.raises(Unavailable, match="Is `nmtserve serve` running"):
        Client(f"127.0.0.1:{ports[0]}").translate([{"text": "a"}], {})


def test_it_waits_for_a_server_that_is_not_there_yet_and_out_a_503(starter_repository, ports, tmp_path):
    command = [*NMTSERVE, "translate", "--url", f"127.0.0.1:{ports[0]}", "--to", "de"]
    arguments = [f"--model-repository={starter_repository}", *triton_flags(ports[1:4])]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"The door\n")
        assert b"Trying again for a minute" in process.stderr.readline()
        with Server(arguments, ports[0], tmp_path / "log") as server:
            assert process.stdout.readline().decode() == server.wait_until_ready().translate("The door\n")
            refusals = server.log.count("POST /translate 503")
            server.post("/unload_model")
            process.stdin.write(b"The window\n")
            wait_for(lambda: server.log.count("POST /translate 503") > refusals)
            server.post("/reload_model")
            assert process.stdout.readline().decode() == server.translate("The window\n")
