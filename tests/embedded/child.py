"""The other process of these tests: `python -m tests.embedded.child COMMAND FOLDER ...`."""

import itertools
import json
import os
import resource
import signal
import sys
from pathlib import Path

import memstream.embedded
from memstream import Memory, MemstreamError, UnavailableError
from memstream.backends.sqlite import vault
from tests.doubles import HashingEmbedder, said, sources_of, statuses


def report(value):
    os.write(1, json.dumps(value).encode() + b"\n")


def locker(message_id):
    return said(message_id, f"I rent locker {message_id}.")


def feed(folder, prefix, count):
    """Reports each id once it is accepted."""
    with Memory(folder) as memory:
        for n in range(int(count)):
            memory.add(locker(f"{prefix}{n}"), user_id="ada", wait=n % 5 == 4)
            report(f"{prefix}{n}")


def crash(folder, prefix, step):
    """Dies by SIGKILL inside a transaction: an append, a commit or an acknowledgement, as the step falls."""
    steps = itertools.count()

    def fatal(function):
        def call(*arguments):
            result = function(*arguments)
            if next(steps) == int(step):
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return call

    vault.put, vault.wipe = fatal(vault.put), fatal(vault.wipe)
    feed(folder, prefix, 1000)


def fill(folder):
    """Adds until the files may grow no more, then lifts the limit and carries on."""
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    receipts, refusal = [], None
    with Memory(folder) as memory:
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, unlimited[1]))
        try:
            for n in range(1000):
                receipts.append(memory.add(locker(f"m{n}"), user_id="ada"))
        except UnavailableError as error:
            refusal = str(error)
        readable = "m0" in sources_of(memory.memories(user_id="ada").items)
        resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
        memory.flush()
        receipts.append(memory.add(locker("after"), user_id="ada"))
        report([refusal, readable, {item.messages[0].id: statuses(memory.status(item))[0] for item in receipts}])


def start(folder):
    try:
        Memory(folder).close()
    except MemstreamError as error:
        report([type(error).__name__, str(error), Path(folder).exists()])


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command != "start":
        memstream.embedded.load_embedder = lambda settings: HashingEmbedder()
    {"feed": feed, "crash": crash, "fill": fill, "start": start}[command](*arguments)
