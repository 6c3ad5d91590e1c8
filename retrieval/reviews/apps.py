from django.apps import AppConfig


class ReviewsConfig(AppConfig):
    name = "retrieval.reviews"

    def ready(self) -> None:
        from retrieval.reviews import hooks  # noqa: F401
