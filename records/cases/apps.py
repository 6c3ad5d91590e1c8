from django.apps import AppConfig


class CasesConfig(AppConfig):
    name = "records.cases"

    def ready(self) -> None:
        from records.cases import confirmations, hooks  # noqa: F401
