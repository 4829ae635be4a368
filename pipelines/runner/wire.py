"""Moving a bundle's data between the in-memory channels of two processes."""

from apache_beam.portability.api import beam_fn_api_pb2 as fn_api
from apache_beam.runners.worker.data_plane import InMemoryDataChannel

# Each entry is whether it holds timers, and its bytes. One message could hold only 2 GB.
Packed = list[tuple[bool, bytes]]


def take(channel: InMemoryDataChannel, instruction: str) -> Packed:
    return [
        (isinstance(element, fn_api.Elements.Timers), element.SerializeToString())
        for element in channel.input_elements(instruction, ())
    ]


def put(channel: InMemoryDataChannel, packed: Packed) -> None:
    for timers, data in packed:
        kind = fn_api.Elements.Timers if timers else fn_api.Elements.Data
        channel._inputs.append(kind.FromString(data))
