"""The settings of consolidation and of the knowledge graph. They are fields of `Settings`."""

from pydantic import BaseModel


class ConsolidationSettings(BaseModel):
    pass
