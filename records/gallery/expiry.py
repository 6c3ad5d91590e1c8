"""The day after which a gallery takes no new work, and its people are erased."""

from datetime import date

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from records.gallery.models import Gallery
from semface_core.errors import RefusedInputError


def refuse_past_expiry(day: date | None, *, was: date | None = None) -> None:
    """A mistyped year would have everyone erased within the hour."""
    if day and day != was and day < timezone.localdate():
        raise RefusedInputError(
            _("The expiry, %(day)s, has passed. Check the year: everyone would be erased within the hour.")
            % {"day": date_format(day)}
        )


def require_unexpired(gallery: Gallery) -> None:
    """Before any new work on it. It asks the database, since the caller's copy may be stale."""
    if expired := Gallery.objects.filter(pk=gallery.pk, expires_on__lt=timezone.localdate()).first():
        raise RefusedInputError(
            _("%(gallery)s expired on %(day)s and takes no new work unless its date is changed.")
            % {"gallery": expired, "day": date_format(expired.expires_on or date.min)}
        )
