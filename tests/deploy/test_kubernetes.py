from pathlib import Path

import kubernetes_validate
import pytest
import yaml

FOLDER = Path("deploy/kubernetes")
MANIFESTS = sorted(path for path in FOLDER.glob("*/*.yaml") if path.name != "kustomization.yaml")


@pytest.mark.parametrize("path", MANIFESTS, ids=str)
def test_manifests_follow_the_kubernetes_schemas(path):
    assert path.name in (path.parent / "kustomization.yaml").read_text()
    for resource in yaml.safe_load_all(path.read_text()):
        kubernetes_validate.validate(resource, kubernetes_validate.latest_version(), strict=True)


def test_the_autoscaler_reads_a_metric_that_exists(server):
    [rule] = yaml.safe_load((FOLDER / "prometheus-adapter-values.yaml").read_text())["rules"]["custom"]
    [metric] = yaml.safe_load((FOLDER / "base" / "autoscaling.yaml").read_text())["spec"]["metrics"]
    assert metric["pods"]["metric"]["name"] == rule["name"]["as"]
    series_name, _, _ = rule["seriesQuery"].partition("{")
    assert series_name in server.get("/metrics").text
