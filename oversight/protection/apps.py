from django.apps import AppConfig
from django.db.backends.signals import connection_created

from foundation.locks import share_in_every_transaction


class ProtectionConfig(AppConfig):
    name = "oversight.protection"

    def ready(self) -> None:
        from oversight.protection import galleries  # noqa: F401  It implements the gallery's hooks.

        connection_created.connect(share_in_every_transaction)
