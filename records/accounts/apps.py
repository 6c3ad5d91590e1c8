from django.apps import AppConfig
from django.db.models.signals import post_migrate

from foundation.append_only import install_triggers


class AccountsConfig(AppConfig):
    name = "records.accounts"

    def ready(self) -> None:
        from records.accounts import sign_ins  # noqa: F401

        post_migrate.connect(install_triggers, sender=self)
