"""Seating actors evenly on a cluster's GPUs.

Ray packs fractions of a GPU onto one card before it uses the next. So each card is reserved whole, as a placement
group, and an actor asks for its fraction of the group with the fewest actors.
"""

from dataclasses import dataclass
from typing import Any

from ray.util.placement_group import PlacementGroup, placement_group, remove_placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy


@dataclass(eq=False)
class Card:
    group: PlacementGroup
    seats: int
    """How many actors it admits. The pool lowers this when the card proves to be full or exclusive."""
    actors: int = 0


class Cards:
    def __init__(self, share: float) -> None:
        self._share = share
        self.seats = int(1 / share + 1e-9)
        self._cards: list[Card] = []

    def seat(self, most_cards: int) -> Card | None:
        """The card for one more actor, or None if all are full."""
        if len(self._cards) < most_cards:
            self._cards.append(Card(placement_group([{"GPU": 1}]), self.seats))
        card = min((card for card in self._cards if card.actors < card.seats), key=lambda one: one.actors, default=None)
        if card:
            card.actors += 1
        return card

    def request(self, card: Card) -> dict[str, Any]:
        """An actor's options. It reserves no core, so that neither kind of actor can keep the other from starting."""
        place = PlacementGroupSchedulingStrategy(card.group, placement_group_bundle_index=0)
        return {"num_cpus": 0, "num_gpus": self._share, "scheduling_strategy": place}

    def leave(self, card: Card) -> None:
        """An empty card goes back at once, since a group that waits for one may hold the only actor that is coming.

        One without seats is kept while others are in use, or the next group would land on it again.
        """
        card.actors -= 1
        in_use = any(one.actors for one in self._cards)
        for empty in [one for one in self._cards if not one.actors and (one.seats or not in_use)]:
            self._cards.remove(empty)
            remove_placement_group(empty.group)
