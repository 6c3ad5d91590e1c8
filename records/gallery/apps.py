from django.apps import AppConfig

from foundation.files import delete_files_with_their_rows


class GalleryConfig(AppConfig):
    name = "records.gallery"

    def ready(self) -> None:
        delete_files_with_their_rows()
