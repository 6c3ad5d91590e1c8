from django.apps import AppConfig


class InterviewsConfig(AppConfig):
    name = "retrieval.interviews"

    def ready(self) -> None:
        from retrieval.interviews import hooks  # noqa: F401
