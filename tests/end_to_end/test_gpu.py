import shutil

import pytest

from tests.servers import Server, edit_config, sentences

pytestmark = pytest.mark.gpu


def test_models_share_a_card_and_their_instance_groups_choose_the_device(own_repository, tmp_path):
    starter = own_repository / "t5-small"
    groups = {"on-gpu": "KIND_GPU gpus: [0]", "on-cpu": "KIND_CPU", "fallback": "KIND_MODEL"}
    for name, kind in groups.items():
        file = shutil.copytree(starter, own_repository / name) / "config.pbtxt"
        file.write_text(file.read_text().replace("kind: KIND_MODEL", f"kind: {kind}"))
    edit_config(own_repository / "fallback" / "1", serving={"engine": "ctranslate2"})

    with Server.embedded(own_repository, tmp_path / "log") as server:
        models = server.wait_until_ready().get("/models").json()["models"]
        assert {model["name"]: (model["engine"], model["device"]) for model in models} == {
            "t5-small": ("stepping", "cuda"),
            "on-gpu": ("stepping", "cuda"),
            "on-cpu": ("stepping", "cpu"),
            "fallback": ("ctranslate2", "cuda"),
        }
        replies = {model["name"]: server.send(sentences(300), model=model["name"]) for model in models}
        assert all(reply.ok for reply in replies.values())
        assert replies["on-gpu"].json()["tgt"] == replies["t5-small"].json()["tgt"]
