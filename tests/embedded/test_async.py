import asyncio
import inspect

import pytest

from memstream import AsyncMemory, InvalidInputError, Memory, NotFoundError
from tests.doubles import said, statuses

pytestmark = pytest.mark.usefixtures("hashing")


def parameters(method):
    return [(item.name, item.kind, item.default) for item in inspect.signature(method).parameters.values()]


@pytest.mark.parametrize("name", [name for name in dir(Memory) if not name.startswith("_")])
def test_every_method_has_an_asynchronous_twin(name):
    twin = getattr(AsyncMemory, name)
    assert parameters(twin) == parameters(getattr(Memory, name))
    assert (inspect.isasyncgenfunction if name == "export" else inspect.iscoroutinefunction)(twin)


def test_both_open_alike():
    assert parameters(AsyncMemory) == parameters(Memory)


def test_many_users_go_through_the_lifecycle_at_once(tmp_path):
    async def live(memory, n):
        user, copy = f"u{n}", f"copy{n}"
        receipt = await memory.add([said("m1", f"My locker number is {200 + n}.")], user_id=user, wait=False)
        await memory.flush(user_id=user)
        assert statuses(await memory.status(receipt)) == ["stored"]
        [fact] = await memory.facts(user_id=user)
        await memory.update(fact.id, str(300 + n), user_id=user)
        await memory.restore(memory.export(user_id=user), user_id=copy)
        await memory.forget(user_id=user, everything=True)
        with pytest.raises(NotFoundError):
            await memory.get(fact.id, user_id=user)
        return (await memory.ask("What is my locker number?", user_id=copy)).text

    async def main():
        async with AsyncMemory(tmp_path) as memory:
            answers = await asyncio.gather(*(live(memory, n) for n in range(12)))
        await memory.close()
        with pytest.raises(InvalidInputError, match="closed"):
            await memory.facts(user_id="u0")
        return answers

    assert asyncio.run(main()) == [str(300 + n) for n in range(12)]
