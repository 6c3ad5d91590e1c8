from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "retrieval.memory"

    def ready(self) -> None:
        from retrieval.memory import receivers  # noqa: F401
