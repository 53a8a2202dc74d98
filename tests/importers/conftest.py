import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from memstream import InvalidInputError
from memstream.importers.options import Options
from memstream.importers.summary import Summary
from memstream.importers.survey import survey


@dataclass
class Found:
    records: list
    summary: Summary

    def __call__(self, *fields):
        rows = [tuple(self._shown(getattr(record, field)) for field in fields) for record in self.records]
        return [row[0] for row in rows] if len(fields) == 1 else rows

    @staticmethod
    def _shown(value):
        return value.isoformat() if hasattr(value, "isoformat") else value


@pytest.fixture
def samples():
    return Path(__file__).parent / "fixtures"


@pytest.fixture
def saved(tmp_path):
    """A path as it is; text or bytes as a file; a list or an object as JSON."""

    def save(content, name="chat"):
        if isinstance(content, Path):
            return content
        if isinstance(content, list | dict):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def zipped(tmp_path):
    def pack(members, name="export.zip"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in members.items():
                archive.writestr(member, content.read_bytes() if isinstance(content, Path) else content)
        return tmp_path / name

    return pack


@pytest.fixture
def read(saved):
    def found(content, **options):
        with survey([str(saved(content))], Options(**{"user_id": "ada"} | options)) as surveyed:
            return Found(list(surveyed.staging.records()), surveyed.summary)

    return found


@pytest.fixture
def refusal(read):
    def message(content, **options):
        with pytest.raises(InvalidInputError) as raised:
            read(content, **options)
        return str(raised.value)

    return message
