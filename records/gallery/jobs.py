"""The gallery's jobs, each declared beside its work."""

from records.gallery.deletion import delete_gallery
from records.gallery.duplicates import look_for_duplicates
from records.gallery.references import make_reference_faces
from records.gallery.remeasuring import measure_again, switch_pack
from records.gallery.uploads import enrol_photos, forget_old_uploads, help_enrol

__all__ = [
    "delete_gallery",
    "enrol_photos",
    "forget_old_uploads",
    "help_enrol",
    "look_for_duplicates",
    "make_reference_faces",
    "measure_again",
    "switch_pack",
]
