"""The settings of the generative roles. They are fields of `Settings`."""

from pydantic import BaseModel


class ModelSettings(BaseModel):
    pass
