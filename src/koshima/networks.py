"""Who may learn from whom. A network is a name, or a mapping that holds arcs between numbered nodes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from koshima.errors import SettingError
from koshima.settings import check_keys, convert

if TYPE_CHECKING:
    from koshima.arrays import Ints

# A name, a list of edges, a NetworkX graph, or {"edges": ..., "directed": ...}.
Network: TypeAlias = Any
NetworkName = Literal["complete", "cycle", "wheel"]

COMPLETE = "complete"


def checked_network(network: Network, size: int, setting: str) -> str | dict[str, Any]:
    """A form that can be stored. Unless a graph's nodes are 0, 1, 2, …, they are numbered in its own order."""
    if isinstance(network, str):
        return str(convert("network", network, NetworkName))
    if hasattr(network, "is_directed"):
        nodes = sorted(network) if set(network) == set(range(len(network))) else network
        number = {node: at for at, node in enumerate(nodes)}
        arcs = [(number[a], number[b]) for a, b in network.edges()]
        network = {"edges": arcs, "directed": network.is_directed(), "nodes": len(number)}
    elif not isinstance(network, Mapping):
        network = {"edges": network}
    check_keys(network, ("edges", "directed", "nodes"), "key of network")
    # The size is stored, so that a later change of it cannot add people whom no edge reaches.
    if network.get("nodes", size) != size:
        raise SettingError(f"The network has {network['nodes']} nodes. Set {setting} to that, not {size:,}.")
    edges = convert("network, if it is not a name or a graph,", network.get("edges"), Sequence[Sequence[int]])
    for edge in edges:
        if len(edge) != 2 or not 0 <= min(edge) <= max(edge) < size:
            raise SettingError(f"The edge {list(edge)} is not two nodes from 0 to {size - 1}. Check it, or {setting}.")
    return {
        "edges": edges,
        "directed": convert("network.directed", network.get("directed", False), bool),
        "nodes": size,
    }


def neighbours(network: Network, size: int) -> "tuple[Ints, Ints]":
    """Where each node's neighbours start, and all of them in turn. The complete network lists none."""
    import numpy as np

    nodes, directed = np.arange(size), False
    if network == COMPLETE:
        arcs = np.zeros((0, 2), np.int64)
    elif isinstance(network, str):
        rim = nodes[1:] if network == "wheel" else nodes
        spokes = np.column_stack([rim * 0, rim])[: size * (network == "wheel")]
        arcs = np.vstack([np.column_stack([rim, np.roll(rim, 1)]), spokes])
    else:
        arcs, directed = np.array(network["edges"], np.int64).reshape(-1, 2), network["directed"]
    arcs = arcs if directed else np.vstack([arcs, arcs[:, ::-1]])
    learner, source = np.divmod(np.unique((arcs[:, 0] * size + arcs[:, 1])[arcs[:, 0] != arcs[:, 1]]), max(size, 1))
    return np.searchsorted(learner, np.arange(size + 1)), source
