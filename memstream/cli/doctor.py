"""`memstream doctor`."""

import logging
from pathlib import Path

import click

from memstream.cli.common import emit_json, emit_lines, is_given, json_option
from memstream.cli.store import api_key_option, data_option
from memstream.doctor.examine import examine


@click.command()
@data_option
@click.option("--cluster", is_flag=True, help="Check the cluster.  [default: if a setting names Kafka or Milvus]")
@click.option("--url", metavar="URL", envvar="MEMSTREAM_URL", show_envvar=True, help="A server to check.")
@api_key_option
@json_option
def doctor(data: str, cluster: bool, url: str | None, api_key: str | None, as_json: bool) -> None:
    """Check the settings and everything that they name, and say how to fix what is wrong.

    The exit status is 1 if a check fails. With --url, a store's folder is checked only if --data names one.
    """
    has_data = is_given("data")
    if cluster and has_data:
        raise click.UsageError("give either --data or --cluster")
    folder = Path(data).expanduser().absolute() if has_data or not url else None
    logging.basicConfig(handlers=[logging.NullHandler()])  # The findings say what the clients would log.
    findings = []
    for finding in examine(folder, cluster if cluster or has_data else None, url, api_key):
        findings.append(finding)
        if not as_json:
            emit_lines(f"{finding.status:9}{finding.check:15}{finding.detail}")
            if finding.fix:
                emit_lines(f"{'':9}{'fix':15}{finding.fix}")
    if as_json:
        emit_json(findings)
    if any(finding.status == "failed" for finding in findings):
        raise click.exceptions.Exit(1)
