"""`evalstream check`: would this config run? Kafka's client is imported only where it is needed."""

from evalstream.worker.config.load import Setup
from evalstream.worker.scoring.pool import ScorerPool
from evalstream.worker.terminal import printable


async def check(setup: Setup, *, connect: bool) -> None:
    """Raises FatalError."""
    if not setup.chains.are_built_in:  # a built-in check is loaded with the config
        async with ScorerPool(setup.plan(), size=1):
            pass
    for chain in setup.chains.all:
        steps = ", ".join(f"{step.name} ({step.author.version})" for step in chain.steps)
        print(printable(f"chain {chain.name}: {steps or 'no evaluators'}"))
    if forward := setup.config.forward:
        from evalstream.worker.commands.forward import check_destination

        await check_destination(forward, connect=connect)
        group = forward.group_beside(setup.config.kafka.group_id)
        scores = ", ".join(forward.scores or ["all scores"])
        print(printable(f"forward to {forward.url}, in the group {group}: {scores}"))
    if connect:
        from evalstream.worker.commands.check_kafka import check_kafka

        await check_kafka(setup.config)
        if schemas := setup.schemas():
            await schemas.probe()
            print("schema registry: answers")
    print("ok")
