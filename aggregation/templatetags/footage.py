from typing import Any

from django import template

from aggregation.models import Person
from semface_core.video.people import clock

register = template.Library()
register.filter(clock)

LISTED_APPEARANCES = 12


@register.inclusion_tag("aggregation/timeline.html")
def timeline(person: Person) -> dict[str, Any]:
    video = person.video
    scale = 100 / max(video.duration, 1e-3)
    return {
        "person": person,
        "video": video,
        "bars": [
            (f"{start * scale:.2f}%", f"{(end - start) * scale:.2f}%") for start, end in person.appearances
        ],
        "listed": person.appearances[:LISTED_APPEARANCES],
        "unlisted": len(person.appearances[LISTED_APPEARANCES:]),
    }
