"""The settings of consolidation and of the knowledge graph. They are fields of `Settings`."""

from pydantic import BaseModel, Field, FilePath, PositiveFloat, PositiveInt, SecretStr

_HOST = r"(\[[0-9A-Fa-f:]+\]|[\w.-]+):\d{1,5}"


class ConsolidationSettings(BaseModel):
    consolidation: bool = Field(True, description="Whether insights and knowledge are made and searched.")
    consolidation_turns: PositiveInt = Field(12, le=100, description="The turns after which a user's batch closes.")
    consolidation_quiet_seconds: PositiveFloat = Field(30.0, description="The silence after which a smaller one does.")
    consolidation_buffer: PositiveInt = Field(10_000, description="The most notices that a consolidator holds.")
    consolidation_threads: PositiveInt = Field(4, description="Batches that a cluster consolidator works on at once.")

    knowledge_sharing: bool = Field(True, description="Whether users add to their tenant's graph, and search it.")
    knowledge_private_tenants: frozenset[str] = Field(frozenset(), description="Tenants with sharing off, as JSON.")
    knowledge_min_users: PositiveInt = Field(5, le=1000, description="The users who must support an edge (k).")
    knowledge_half_life_days: PositiveFloat = Field(180.0, description="Support halves in this time, and lasts four.")

    nebula_hosts: str | None = Field(
        None,
        pattern=rf"^{_HOST}(, ?{_HOST})*$",
        description="The graph services, as `host:port,host:port`. Without any, a cluster shares no knowledge.",
    )
    nebula_user: str = Field("root", description="The NebulaGraph account.")
    nebula_password: SecretStr = Field(SecretStr("nebula"), description="Its password.")
    nebula_ca_file: FilePath | None = Field(None, description="The PEM certificates to trust. It turns TLS on.")
    nebula_timeout: PositiveFloat = Field(5.0, description="Seconds for one call to NebulaGraph.")
    nebula_partitions: PositiveInt = Field(32, description="Partitions of a new space.")
    nebula_replicas: PositiveInt = Field(1, description="Replicas of a new space: an odd number.")
