"""A recorded game's `transcript`: each prompt that a player of text was sent, and its reply."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from war_agents.text.metering import Meter
from war_agents.text.wording import prompts
from war_env import BiddingBatch, Spec, WarError
from war_env.bidding.history import rounds_so_far
from war_env.bidding.positions import past_of

Transcript = list[dict[str, Any]]
_TYPES = {"round": (int,), "seat": (int,), "prompt": (str,), "reply": (str, type(None)), "invalid": (bool,)}


def transcripts_of(games: BiddingBatch, meters: Sequence[Meter]) -> list[Transcript]:
    """That of each finished game, taken out of the `moves` of each seat's meter.

    A move is found by its prompt and its bid. So it doesn't matter how deep in another agent its player lies.
    """
    transcripts: list[Transcript] = [[] for _ in range(len(games))]
    for seat, meter in enumerate(meters):
        if not meter.moves:
            continue
        finished = games.positions(seat, history=True)
        own_bids = past_of(finished)[1][..., 0].tolist()
        for turn, (_, positions) in enumerate(islice(rounds_so_far(finished), games.spec.cards - 1)):
            for transcript, prompt, bids in zip(transcripts, prompts(positions), own_bids, strict=True):
                for exchange in meter.take_move(prompt, bids[turn]):
                    transcript.append({"round": turn + 1, "seat": seat, **exchange._asdict()})
    return [sorted(transcript, key=lambda entry: entry["round"]) for transcript in transcripts]


def checked_transcript(transcript: Any, spec: Spec) -> Transcript:
    """A record's transcript, if it has the right form."""

    def is_sound(entry: Any) -> bool:
        if not isinstance(entry, dict) or any(type(entry.get(key, ...)) not in kinds for key, kinds in _TYPES.items()):
            return False
        return bool(1 <= entry["round"] <= spec.cards and 0 <= entry["seat"] < spec.players)

    if not isinstance(transcript, list) or not all(map(is_sound, transcript)):
        raise WarError(
            f"transcript must be a list of objects, each with a round from 1 to {spec.cards}, a seat from 0 to "
            f"{spec.players - 1}, the texts prompt and reply, and invalid as true or false."
        )
    return [{key: entry[key] for key in _TYPES} for entry in transcript]
