"""The `memstream` command: finds a subcommand, and turns failures into one line."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from memstream.cli.common import printable
from memstream.errors import MemstreamError

_ENTRY_POINTS = "memstream.commands"
_OF_THE_CLUSTER = ("aiokafka", "confluent_kafka", "faust", "grpc", "nebula3", "pymilvus")
_INTERRUPTED = 130

# The summaries stand here so that `--help` imports none of the modules.
COMMANDS = {
    "demo": ("memstream.cli.demo:demo", "Remember a sample conversation and ask about it."),
    "add": ("memstream.cli.add:add", "Remember messages."),
    "import": ("memstream.cli.import_file:import_file", "Remember chat history from an export or a file."),
    "search": ("memstream.cli.query:search", "List the best memories for a query."),
    "context": ("memstream.cli.query:context", "Print prompt-ready memory for a query."),
    "ask": ("memstream.cli.query:ask", "Answer a question from memory."),
    "facts": ("memstream.cli.facts:facts", "List what holds now, or held before."),
    "memories": ("memstream.cli.browse:memories", "List a user's memories."),
    "get": ("memstream.cli.browse:get", "Show one memory."),
    "update": ("memstream.cli.change:update", "Correct one memory."),
    "delete": ("memstream.cli.change:delete", "Erase one memory."),
    "forget": ("memstream.cli.change:forget", "Erase messages, a session, an agent's chats or a user."),
    "export": ("memstream.cli.backup:export", "Write a user's memory as JSONL."),
    "restore": ("memstream.cli.backup:restore", "Read an export back."),
    "reembed": ("memstream.cli.reembed:reembed", "Move a store to another embedder."),
    "serve": ("memstream.cli.serve:serve", "Serve a store as REST."),
    "keys": ("memstream.cli.serve:keys", "Create, list and revoke API keys."),
    "mcp": ("memstream.cli.mcp:mcp", "Offer a user's memory to an agent as MCP tools."),
    "cluster": ("memstream.cli.cluster:cluster", "Set up and look after Kafka and Milvus."),
    "doctor": ("memstream.cli.doctor:doctor", "Check the settings and every dependency."),
    "eval": ("memstream.cli.evaluate:evaluate", "Measure recall or answers on a benchmark."),
    "fit": ("memstream.cli.evaluate:fit", "Fit the selector's weights."),
    "study": ("memstream.cli.study:study", "Take parts out, grow the memory, add noise, and plot recall."),
    "samples": ("memstream.cli.samples:samples", "Write samples for tuning the generative selector."),
    "bench": ("memstream.cli.bench:bench", "Measure speed and memory use, here or of a server."),
}


def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=_ENTRY_POINTS) if point.name not in COMMANDS}


def _missing(error: ImportError) -> str:
    is_ours = (error.name or "").partition(".")[0] in _OF_THE_CLUSTER
    return f"the command cannot be loaded: {error}" + '. Install the extra: pip install ".[cluster]"' * is_ours


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *sorted(_installed())]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = COMMANDS[cmd_name][0] if cmd_name in COMMANDS else _installed().get(cmd_name)
        if target is None:
            return None
        module, _, attribute = target.partition(":")
        command: click.Command = getattr(import_module(module), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, self._summary(ctx, name)) for name in self.list_commands(ctx)])

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal's encoding has every script.
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly on it.
        except ImportError as error:
            raise click.ClickException(_missing(error)) from error
        except (MemstreamError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error

    def _summary(self, ctx: click.Context, name: str) -> str:
        if name in COMMANDS:
            return COMMANDS[name][1]
        try:
            command = self.get_command(ctx, name)
        except ImportError:
            return "Needs a package that is not installed."
        return command.get_short_help_str() if command else ""


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="memstream", message="memstream %(version)s")
def main() -> None:
    """Long-term memory for chat platforms."""
