import pytest
from click.testing import CliRunner

from memstream.cli.main import main


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def run(store):
    def invoke(*arguments, stdin=None, user="ada"):
        env = {"MEMSTREAM_DATA": str(store)}
        whose = ["--user", user] if user else []
        return CliRunner().invoke(main, [*arguments, *whose], stdin, env, catch_exceptions=False)

    return invoke
