from django import template

from labelling.training import charts, snapshots
from records.gallery.models import Subject

register = template.Library()


@register.simple_tag
def signature_chart(subject: Subject) -> str:
    """Empty until the subject has been rated."""
    snapshot = snapshots.latest(subject.gallery)
    ratings = snapshot and snapshots.load(snapshot)
    if not ratings or not ratings.contains([subject.pk]).all():
        return ""
    return charts.signature_chart(ratings.of([subject.pk]), subject.gallery.attribute_keys)
