"""A network from any library as an agent, by way of an ONNX file."""

import os
from pathlib import Path

from war_agents.networks.graph import Graph, GraphError
from war_agents.networks.graph_agent import GraphAgent
from war_agents.networks.policy_inputs import inputs as inputs_called
from war_env import Agent, Spec, WarError
from war_env._util.limits import MAX_AGENT_FILE_BYTES
from war_env.bidding.spec import checked_spec


def from_onnx(file: str | os.PathLike[str], spec: Spec, inputs: str = "faces") -> Agent:
    """The agent that bids by the softmax of an ONNX network's legal outputs. `save` writes it as an agent file.

    Args:
        file: A model with all of its weights inside. It maps one float32 batch of inputs, of any size, to one batch of
            logits, with one for each card.
        spec: The rules that it plays.
        inputs: What it is given, as in `war_agents.inputs`.

    Example:
        ```python
        agent = war_agents.from_onnx("policy.onnx", war_env.Spec.of("blitz"))
        ```
    """
    size = inputs_called(inputs).size(checked_spec(spec))
    if not isinstance(file, str | os.PathLike) or not os.path.isfile(Path(file).expanduser()):
        raise WarError(f"There is no file at {file!s:.200}. Give the path of an ONNX model.")
    path = Path(file).expanduser()
    length = path.stat().st_size
    if length > MAX_AGENT_FILE_BYTES:
        raise WarError(
            f"{path} has {length:,} bytes, and an agent may have {MAX_AGENT_FILE_BYTES:,}. Use fewer weights."
        )

    try:
        graph = Graph(path.read_bytes(), size, spec.cards)
        return GraphAgent.from_logits(spec, inputs, graph, str(file))
    except GraphError as error:
        raise WarError(
            f"{path} can't play {spec} with the inputs {inputs!r}: {error}. Check the spec and the inputs, or export "
            "it again: in eval mode, with a dynamic batch axis and without external data."
        ) from None
