from typing import Any

from semface_site.dashboard.protection.commands import ErasingCommand
from semface_site.dashboard.protection.purging import purge


class Command(ErasingCommand):
    help = "Erases now what a worker erases every hour: expired galleries, bystanders and released records."

    def handle(self, *args: Any, **options: Any) -> None:
        receipts = purge(self.progress)
        self.finish(receipts)
        if not receipts:
            self.note("Nothing is due.")
