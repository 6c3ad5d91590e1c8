from typing import Any

from django import template
from django.utils import timezone
from django.utils.translation import gettext as _

from aggregation.models import Face, Person, Video
from retrieval.searches.models import Search
from semface_core.video.people import clock

register = template.Library()
register.filter(clock)

LISTED_APPEARANCES = 12


@register.filter
def numbers(count: int) -> range:
    return range(count)


@register.filter
def moment_of(seconds: float, video: Video) -> str:
    """Which still, or the time of day if that is known, or else the time in the player."""
    if video.stills:
        return _("Still %(number)s") % {"number": int(seconds) + 1}
    recorded_at = video.recorded_at(seconds)
    return f"{timezone.localtime(recorded_at):%H:%M:%S}" if recorded_at else clock(seconds)


@register.simple_tag
def face_searched_with(search: Search) -> Face | None:
    """The frame that counted most."""
    if search.kind == Search.Kind.WITNESS:
        return None
    weights = dict(search.parameters.get("frames", ()))
    faces = Face.objects.filter(lookups__search=search).select_related("person").defer("measured")
    return max(faces, key=lambda face: weights.get(face.time, face.quality), default=None)


def _span(video: Video, start: float, end: float) -> str:
    # The end itself belongs to the next still, or lies beyond a jump of the recorder's clock.
    last = max(end - 0.01, start) if video.stills or video.started_at else end
    return " – ".join(dict.fromkeys([moment_of(start, video), moment_of(last, video)]))  # noqa: RUF001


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
        "listed": [
            (start, _span(video, start, end)) for start, end in person.appearances[:LISTED_APPEARANCES]
        ],
        "unlisted": len(person.appearances[LISTED_APPEARANCES:]),
    }
