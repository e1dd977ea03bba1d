"""The main job on real logs, seen through a real Prometheus."""

import json
import subprocess

import httpx
import pytest

from tests.support.needs import program, public_data
from tests.support.processes import free_port, running, wait_for
from tests.support.serving import NAVTROPY, Served


@pytest.mark.parametrize("name", ["nasa-1995-08-01.log.gz", "blogs-2016.log.gz"])
def test_prometheus_shows_the_entropy_that_analyze_reports(tmp_path, name):
    log, port = public_data(name), free_port()
    report = json.loads(subprocess.check_output([*NAVTROPY, "analyze", log, "--json"]))
    expected = report["sites"]["default"]

    def query(expression):
        url = f"http://127.0.0.1:{port}/api/v1/query"
        reply = httpx.get(url, params={"query": expression}, trust_env=False)
        found = reply.json()["data"]["result"] if reply.is_success else []
        return float(found[0]["value"][1]) if found else None

    with Served(tmp_path, log) as served:
        job = {
            "job_name": "navtropy",
            "static_configs": [{"targets": [f"127.0.0.1:{served.port}"]}],
        }
        config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]}
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        command = [program("prometheus"), f"--web.listen-address=127.0.0.1:{port}"]
        command += ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        with running(command, tmp_path / "prometheus.out", port, cwd=tmp_path):
            # A counter cannot fall, so a click that is taken back is in both.
            records = "sum(navtropy_clicks_total) + sum(navtropy_dropped_total)"
            lines = report["input"]["lines"]
            wait_for(lambda: query(f"{records} - sum(navtropy_recounted_total)") == lines)
            assert json.loads(served.get("/api/v1/input"))["dropped"] == report["input"]["dropped"]
            assert json.loads(served.get("/api/v1/sites/default"))["clicks"] == expected["clicks"]
            assert query("navtropy_entropy") == pytest.approx(expected["entropy"], rel=0.02)
            trail = query('navtropy_typical_trail_probability{length="3"}')
            assert trail == pytest.approx(2 ** (-3 * query("navtropy_entropy")), rel=0.01)
            assert query("histogram_quantile(0.9, navtropy_user_entropy_bucket)") > 0

        assert json.loads(served.get("/api/v1/sites/default")).keys() == expected.keys()
        lint = [program("promtool"), "check", "metrics"]
        checked = subprocess.run(lint, input=served.get("/metrics"), capture_output=True, text=True)
        assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
