import subprocess
import sys

from tests.servers import sentences


def run(module, *arguments):
    return subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments], capture_output=True, text=True)


def test_evaluate(server, tmp_path):
    files = {
        "source": "\ufeffThe door is open .\r\n\r\nThe dog is black .\r\n",
        "reference": "Die Tür ist offen .\n\nDer Hund ist schwarz .\n\n",
        "right": "1-1 2-2 3-3 4-4 5-5\n\n1-1 2-2 3-3 4-4 5-5",
        "wrong": "1-5\n\n1-5",
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode())

    def figures(links):
        options = "--to=de", f"--url={server.url}", f"--links={tmp_path / links}"
        result = run("evaluate", tmp_path / "source", tmp_path / "reference", *options)
        return dict(line.split() for line in result.stdout.splitlines())

    right = figures("right")
    assert right["Lines"] == "2"
    assert 0 < float(right["chrF"]) <= 100
    assert float(right["AER"]) < 10
    assert float(figures("wrong")["AER"]) == 100


def test_benchmark(tmp_path):
    text = tmp_path / "text"
    text.write_text("\n".join(sentences(8)))
    chart = tmp_path / "chart.png"
    result = run("benchmark", text, "--size=2", "--rounds=1", "--only=grpc", "--only=direct", f"--chart={chart}")
    assert result.returncode == 0, result.stderr
    assert "| CTranslate2" in result.stdout
    assert "| nmtserve, V2 over gRPC" in result.stdout
    assert chart.exists()


def test_references(tmp_path):
    english = "The shops in the old town close at 18 on Sunday, and the market does not open at all."
    chinese = "老城区的商店星期天{}点关门，市场则根本不开门营业。"
    (tmp_path / "en.txt").write_text(f"{english}\n{english}\n")
    (tmp_path / "zh.txt").write_text(f"{chinese.format(18)}\n{chinese.format(41)}\n")
    row = run("references", tmp_path / "en.txt", tmp_path / "zh.txt").stdout.splitlines()[-1]
    assert [cell.strip() for cell in row.split("|")[1:6]] == ["zh", "2", "50.0 / 50.0", "0.0 / 0.0", "100.0 / 100.0"]
