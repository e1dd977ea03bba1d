"""Each shipped file, put before the program that will read it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.needs import ROOT, program
from tests.support.stack import launch, services

CONFIG = ROOT / "config"


def check(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def test_compose_pins_its_images_and_publishes_on_loopback_only():
    assert {"kafka", "navtropy", "prometheus", "alertmanager", "grafana"} <= services().keys()
    for name, service in services().items():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"]), name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", [])), name
        for volume in service.get("volumes", []):
            if volume["type"] == "bind":
                assert volume["read_only"] and Path(volume["source"]).is_dir()


def test_the_tests_start_services_as_compose_would():
    for name in ("kafka", "navtropy", "worker", "shop", "prometheus", "alertmanager"):
        service = services()[name]
        assert launch(name) == (service["command"] or [], service.get("environment", {}))


def test_compose_has_no_password():
    grafana = services()["grafana"]["environment"]
    assert grafana["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"
    assert grafana["GF_AUTH_ANONYMOUS_ORG_ROLE"] == "Viewer"
    assert services()["navtropy"]["environment"]["NAVTROPY_SERVER__TOKEN"] == ""


def test_grafana_is_pointed_at_what_compose_mounts():
    provider = yaml.safe_load((CONFIG / "grafana/provisioning/dashboards/navtropy.yml").read_text())
    mounts = {volume["target"]: volume["source"] for volume in services()["grafana"]["volumes"]}
    assert Path(mounts[provider["providers"][0]["options"]["path"]], "navtropy.json").exists()


@pytest.mark.parametrize("name", ["prometheus.yml", "workers.yml"])
def test_promtool_accepts_the_configuration_and_its_rules(name):
    output = check(program("promtool"), "check", "config", CONFIG / "prometheus" / name)
    assert "rules found" in output


def test_amtool_accepts_the_configuration():
    output = check(program("amtool"), "check-config", CONFIG / "alertmanager/alertmanager.yml")
    assert "SUCCESS" in output


def test_systemd_accepts_the_unit(tmp_path):
    installed = str(Path(sys.executable).parent)
    unit = (CONFIG / "systemd/navtropy.service").read_text()
    (tmp_path / "navtropy.service").write_text(unit.replace("/opt/navtropy/bin", installed))
    assert "navtropy" not in check(
        program("systemd-analyze"), "verify", tmp_path / "navtropy.service"
    )
