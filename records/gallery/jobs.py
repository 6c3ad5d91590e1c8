"""The gallery's jobs, each declared beside its work."""

from records.gallery.duplicates import look_for_duplicates
from records.gallery.references import make_reference_faces
from records.gallery.remeasuring import measure_again, switch_pack
from records.gallery.uploads import enrol_photos, forget_old_uploads

__all__ = [
    "enrol_photos",
    "forget_old_uploads",
    "look_for_duplicates",
    "make_reference_faces",
    "measure_again",
    "switch_pack",
]
