"""What a model of items holds between counting and training, and from one update to the next."""

from dataclasses import dataclass, field

from sumparts.items.counted_events import CountedEvents
from sumparts.items.held_out import HeldOutEvents


@dataclass(frozen=True, eq=False)
class ItemState:
    counted: CountedEvents = field(default_factory=CountedEvents)
    # These are users' histories, so they are never saved, and go once training has used them.
    endings: HeldOutEvents = field(default_factory=HeldOutEvents)
