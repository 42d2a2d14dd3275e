"""Agent files: weights, rules and a format version in one safetensors file. docs/reference/formats.md describes it."""

from pathlib import Path

import numpy as np

from war_agents.networks import tensor_file
from war_agents.networks.graph import GraphError
from war_agents.networks.kinds import rebuilt
from war_agents.networks.value import HEADER_BYTES
from war_agents.stored_agent import StoredAgent
from war_env import WarError
from war_env._util.limits import MAX_AGENT_FILE_BYTES

AGENT_FORMAT = 4
AGENT_FILE = "agent.safetensors"


def save_agent(agent: StoredAgent, path: Path) -> None:
    """Write `agent` atomically. The same agent always gives the same bytes."""
    header, tensors = agent.described()
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise WarError(f"Training diverged, so {path} is not written. Start a new run with a lower learning_rate.")
    size = HEADER_BYTES + sum(tensor.nbytes for tensor in tensors.values())
    if size > MAX_AGENT_FILE_BYTES:
        raise WarError(
            f"This agent has {size:,} bytes, and a file may have {MAX_AGENT_FILE_BYTES:,}. Use fewer weights."
        )
    tensor_file.write(path, {"format": AGENT_FORMAT} | header, tensors)


def holds_a_graph(path: Path) -> bool:
    """Whether the file has an ONNX graph, which may take any time or memory to run."""
    return any(name.endswith("graph") for name in tensor_file.names_in(path))


def read_agent(path: Path, name: str) -> StoredAgent:
    """The agent in the file at `path`."""
    size = path.stat().st_size
    if size > MAX_AGENT_FILE_BYTES:
        raise WarError(f"{path} has {size:,} bytes, and an agent file may have {MAX_AGENT_FILE_BYTES:,}. Is it one?")

    try:
        header, tensors, checksum = tensor_file.read(path, AGENT_FORMAT)
        if "kind" not in header and "metrics" in header:
            raise WarError(f"{path} is a run's checkpoint, not its agent. Name the run's folder, {path.parent}.")
        agent = rebuilt(header, tensors)
    except GraphError as error:
        raise WarError(f"The agent file {path} is refused: {error}. Have it saved again from its network.") from None
    except WarError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        reason = error if isinstance(error, ValueError) else "its header is not an agent's"
        raise WarError(
            f"The agent file {path} is damaged: {reason}. Copy it again, or write it anew with `war train CONFIG "
            "--out DIR --resume`. For a Stable-Baselines3 model, write sb3:model.zip."
        ) from None

    agent.name = name
    agent.fingerprint = checksum
    return agent
