from typing import Any

from oversight.protection import footage
from oversight.protection.commands import ErasingCommand
from oversight.protection.purging import purge


class Command(ErasingCommand):
    help = "Erases now what a worker erases every hour: expired galleries, bystanders and restricted records."

    def handle(self, *args: Any, **options: Any) -> None:
        receipts = purge(self.progress)
        self.finish(receipts)
        if not receipts:
            self.note("Nothing is due.")
        if waiting := footage.to_confirm().count():
            self.note(
                f"Closed cases' videos that wait for a data-protection officer to delete them: {waiting}."
            )
