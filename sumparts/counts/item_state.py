"""What a model of items holds between counting and training, and from one update to the next."""

from dataclasses import dataclass, field

from sumparts.counts.counted_events import CountedEvents
from sumparts.counts.endings import Endings


@dataclass(frozen=True, eq=False)
class ItemState:
    counted: CountedEvents = field(default_factory=CountedEvents)
    # These are users' histories, so they are never saved, and go once training has used them.
    endings: Endings = field(default_factory=Endings)
