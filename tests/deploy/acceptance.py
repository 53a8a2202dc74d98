"""Asks the real programs whether they accept a command, variables or a Serve config. Nothing is started."""

import os
import shlex
from unittest import mock

import click
import yaml
from memstream.serve import llm
from pydantic import BaseModel
from ray._common.utils import import_attr
from ray.scripts.scripts import cli as ray_cli
from ray.serve._private.api import call_user_app_builder_with_args_if_necessary
from ray.serve._private.build_app import build_app
from ray.serve._private.config import AutoscalingConfig
from ray.serve.schema import ServeDeploySchema

from memstream import Settings
from memstream.cli.main import main
from memstream.doctor.configuration import check_settings, check_variables


def parsed(arguments, command=main):
    """The parameters that the innermost command would be called with."""
    context, arguments = None, list(arguments)
    while isinstance(command, click.Group):
        context = click.Context(command, parent=context)
        _, command, arguments = command.resolve_command(context, arguments)
    return command.make_context(command.name, arguments, parent=context).params


def parsed_ray_start(script):
    return parsed(shlex.split(script.rpartition("; ray ")[2]), ray_cli)


def settings_of(variables):
    """It fails on a variable that is unknown, invalid, unused or at odds with another."""
    with mock.patch.dict(os.environ, variables, clear=True):
        settings = Settings()
    findings = [*check_variables(variables), *check_settings(settings)]
    assert all(finding.status == "ok" for finding in findings), findings
    return settings


def container_settings(pod, folder):
    """Each Secret's value is its name and key. A file must be on a mounted volume, and is then made in `folder`."""
    container, variables = pod["spec"]["containers"][0], {}
    volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
    mounts = {mount["mountPath"]: volumes[mount["name"]] for mount in container["volumeMounts"]}
    for item in container.get("env", []):
        value = item.get("value", "")
        if secret := item.get("valueFrom", {}).get("secretKeyRef"):
            value = f"{secret['name']}/{secret['key']}"
        elif item["name"].startswith("MEMSTREAM_") and item["name"].endswith("_FILE"):
            parent, name = value.rsplit("/", 1)
            path = folder / mounts[parent]["secret"]["secretName"] / name
            path.parent.mkdir(exist_ok=True)
            path.touch()
            value = str(path)
        variables[item["name"]] = value
    return settings_of(variables)


def serve_config(text):
    """Ray's reading of a config, once its application is built and the config's deployments are found in it."""
    written = yaml.safe_load(text)
    config = ServeDeploySchema.model_validate(written)
    _require_known(written, config)
    [application] = config.applications
    builder = import_attr(application.import_path)
    if builder is llm.build:  # Building it needs vLLM.
        llm.Arguments.model_validate(application.args)
        return config
    bound = call_user_app_builder_with_args_if_necessary(builder, application.args)
    built = build_app(bound, name=application.name, make_deployment_handle=lambda *_: None)
    assert set(application.deployment_names) == {deployment.name for deployment in built.deployments}
    for deployment in application.deployments:
        _require_known(deployment.autoscaling_config, AutoscalingConfig(**deployment.autoscaling_config))
    return config


def _require_known(written, read):
    """Ray passes over most keys that it does not know."""
    if isinstance(read, BaseModel):
        assert not (unknown := written.keys() - type(read).model_fields.keys()), unknown
        for key, value in written.items():
            _require_known(value, getattr(read, key))
    elif isinstance(read, list):
        for pair in zip(written, read, strict=True):
            _require_known(*pair)
