import json
import socket

import pytest
from click.testing import CliRunner

from memstream.cli.doctor import doctor


@pytest.fixture
def examine(tmp_path, monkeypatch):
    """Runs the command, and gives its findings by check. It holds the exit status to them."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, **settings):
        env = {f"MEMSTREAM_{name.upper()}": str(value) for name, value in settings.items()}
        result = CliRunner().invoke(doctor, [*map(str, arguments), "--json"], env=env, catch_exceptions=False)
        findings = json.loads(result.stdout)
        assert result.exit_code == any(finding["status"] == "failed" for finding in findings)
        found = {}
        for finding in findings:
            line = f"{finding['status']}: {finding['detail']}. {finding['fix'] or ''}"
            found[finding["check"]] = found.get(finding["check"], "") + line
        return found

    return invoke


@pytest.fixture
def closed_address():
    """A port that this test holds, and that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
