from django.apps import AppConfig


class CrowdConfig(AppConfig):
    name = "labelling.crowd"

    def ready(self) -> None:
        from labelling.crowd import labels  # noqa: F401
