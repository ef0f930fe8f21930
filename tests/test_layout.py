import subprocess
import sys


def test_the_frontend_imports_nothing_of_the_model_side():
    code = "import sys, nmtserve_frontend.server; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in modules if name.startswith("nmtserve.")} == {
        "contract",
        "documents",
        "messages",
    }


def test_documents_import_nothing_of_the_model_side():
    code = "import sys, nmtserve.documents.formats; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in modules if name.startswith("nmtserve.")} == {
        "contract",
        "documents",
        "messages",
    }
